// Package sessions holds the questions of the commands sessions and users, which speak of a batch log in its own words.
package sessions

import (
	"cmp"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/coders"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

func init() {
	question.RegisterTable[Question]()
	coders.RegisterJSON[Summaries]()
	beam.RegisterDoFn(&summarizeFn{})
}

// Question writes a row for each session or, with Users, for each user.
type Question struct {
	Users      bool
	Definition spec.Definition
	// Sort names the column that orders the rows. It may be empty.
	Sort     string
	Measures []spec.Measure
}

// Check refuses tuples, a job table and an order by no column.
func (q Question) Check(s spec.Spec) error {
	if s.NamesJobTable() {
		return fault.Configf("a batch system's log has no job table; give it with no flag")
	}
	var names []string
	for _, c := range q.columns(&question.Input{Query: stages.Query{By: s.By}, Spec: spec.Spec{Settings: spec.Settings{Dates: true}}}) {
		names = append(names, c.Name)
	}
	if q.Sort != "" && !slices.Contains(names, q.Sort) && (q.Users || !slices.Contains([]string{"start_us", "end_us"}, q.Sort)) {
		return fault.Configf("{sort} %q is not one of the columns: %s", q.Sort, strings.Join(names, ", "))
	}
	return cmp.Or(q.Definition.Check(), question.CheckTable(s))
}

// Needs each batch job's life. The measures are added up from single jobs, as only those tell where a session ends.
func (q Question) Needs(query stages.Query) stages.Query {
	query.Lives, query.NeedLives, query.Pauses, query.Measures, query.Numbers = true, true, false, nil, nil
	for _, m := range q.Measures {
		query.Numbers = append(query.Numbers, m.Column)
	}
	return query
}

// Rows sums up each user's jobs where they have met, so that only the table's rows go on.
func (q Question) Rows(s beam.Scope, query stages.Query, jobs beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("sessions.Summarize"), &summarizeFn{q, query}, jobs)
}

type summarizeFn struct {
	Question Question
	Query    stages.Query
}

func (fn *summarizeFn) ProcessElement(users job.Packed) Summaries {
	return fn.Question.RowsOf(fn.Query, users)
}

// RowsOf returns those of some users.
func (q Question) RowsOf(query stages.Query, users job.Packed) (all Summaries) {
	s := summarizer{Question: q, gap: query.StageGap()}
	for state := range users.All() {
		all.add(state.Key(), s.summarize(state))
	}
	return all
}

// Format is CSV, unless another was asked for.
func (Question) Format(in *question.Input) spec.Format { return in.TableFormat(spec.CSV) }

func (q Question) columns(in *question.Input) []table.Column {
	columns := table.Texts("user")
	if in.Stats != nil && !in.Stats.Named {
		columns = table.Ints("user")
	}
	columns[0].Rising = true
	own := slices.Concat(table.Ints("session"), in.TimeColumns("start", "end"))
	if q.Users {
		own = table.Ints("sessions", "largest_session")
	}
	return slices.Concat(columns, table.Texts(in.Query.By...), own, table.Ints("jobs", "calls", "peak_rate", "peak_jobs", "waiting"),
		table.Numbers("mean_wait_s", "failed", "core_hours", "gpu_hours"), question.MeasureColumns(q.Measures))
}

// Render writes the table.
func (q Question) Render(to io.Writer, in *question.Input, rows iter.Seq[Summaries]) error {
	log := in.Stats.Log
	if q.Definition != spec.Arrival && !log.Ends && in.Summary.Submits > 0 {
		return fault.Configf("{definition} %s needs the times at which jobs ended, which this log lacks", string(q.Definition))
	}
	var all []userRows
	count := 0
	for some := range rows {
		all, count = slices.AppendSeq(all, some.users()), count+some.Rows
	}
	publish.SortByJob(in.Stats, all, func(u userRows) job.Key { return u.Key })
	for i, u := range all {
		if i == 0 || all[i-1].ID != u.ID {
			in.CountJobs(1, 0)
		}
	}

	in.Dates = in.Dates || log.Dated
	t := question.Table{Columns: q.columns(in), Sorted: true}
	t.Rank = q.rank(t.Columns, log)
	return in.WriteTable(to, t, func(w *table.Writer) {
		w.Expect(count)
		var s summary
		for _, u := range all {
			user := in.JobCells(u.Key)
			for b := (wire.Buffer{Data: u.packed}); len(b.Data) > 0; {
				s.decode(&b)
				user.AddTo(w)
				q.addRow(w, &s, log)
			}
		}
	})
}

// rank returns the column to sort by. A time's is known by either of its names.
func (q Question) rank(columns []table.Column, log spec.Log) string {
	for _, name := range []string{q.Sort, q.Sort + "_us", strings.TrimSuffix(q.Sort, "_us")} {
		if slices.ContainsFunc(columns, func(c table.Column) bool { return c.Name == name }) {
			return name
		}
	}
	if log.Ends {
		return "peak_jobs"
	}
	return "jobs"
}

func (q Question) addRow(w *table.Writer, s *summary, log spec.Log) {
	if q.Users {
		w.Int(s.Session, s.Largest)
	} else {
		w.Int(s.Session, int64(s.First), int64(s.Last))
	}
	w.Int(s.Count)
	w.OptionalInt(s.Calls, s.Calls > 0)
	w.Int(s.PeakRate)
	w.OptionalInt(s.PeakJobs, log.Ends)
	w.OptionalInt(s.Waiting, log.Starts)
	for _, result := range s.Results {
		question.AddMeasure(w, result)
	}
}
