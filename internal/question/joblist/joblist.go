// Package joblist is the question of the command jobs: one row for each selected job.
package joblist

import (
	"io"
	"iter"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/transforms/stages"
)

func init() { question.Register[Question]() }

// Question writes a row for each job, with or without a SUBMIT. What the log cannot tell is empty.
type Question struct{}

// Check refuses tuples.
func (Question) Check(s question.Settings) error { return question.CheckTable(s) }

// Needs the tasks, all events and the attributes.
func (Question) Needs(q stages.Query) stages.Query {
	q.Tasks, q.AllEvents, q.Attributes, q.Pauses = true, true, true, false
	return q
}

// Rows are the jobs themselves.
func (Question) Rows(_ beam.Scope, _ stages.Query, jobs beam.PCollection) beam.PCollection {
	return jobs
}

// Render writes the table.
func (Question) Render(w io.Writer, in *question.Input, rows iter.Seq[job.Packed]) error {
	t, err := in.NewTable(w, table.CSV, in.JobColumns(), attributeColumns(in), in.TimeColumns("submit", "schedule", "end"),
		table.Texts("outcome"), table.Ints("tasks", "submits", "evictions", "failures", "kills", "stages", "largest"), in.MeasureColumns())
	if err != nil {
		return err
	}
	addTime := func(e job.Event, present bool) { t.OptionalInt(int64(e.Time), present) }
	hasEvents := !in.Stats.AllSubmits
	for state := range in.SortedJobs(rows) {
		largest := job.MostSubmits(state.Spans)
		if !t.StartRow(largest) {
			continue
		}
		t.Job(state.Key())
		addAttributes(t, in, state)
		addTime(state.First(datatypes.Submit))
		addTime(state.First(datatypes.Schedule))
		addTime(state.Ending())
		t.Outcome(state)
		t.OptionalInt(state.CountTasks())
		t.Int(job.CountSubmits(state.Spans))
		t.OptionalInt(state.Evictions, hasEvents)
		t.OptionalInt(state.Failures, hasEvents || in.Stats.Endings)
		t.OptionalInt(state.Kills, hasEvents || in.Stats.Endings)
		t.Int(int64(len(state.Spans)), largest)
		for measure := range in.Query.Measures {
			t.Measure(state.Total(measure))
		}
	}
	return t.Close()
}

// attributeColumns leaves out those that the query groups by, as the table has them already.
func attributeColumns(in *question.Input) (columns []table.Column) {
	for _, a := range in.Query.KeptAttributes() {
		switch {
		case slices.Contains(in.Query.By, a.Name):
		case a.Integer:
			columns = append(columns, table.Ints(a.Name)...)
		default:
			columns = append(columns, table.Texts(a.Name)...)
		}
	}
	return columns
}

func addAttributes(t *question.Table, in *question.Input, state *job.State) {
	for i, a := range in.Query.KeptAttributes() {
		switch value, present := state.Values.Get(i); {
		case slices.Contains(in.Query.By, a.Name):
		case a.Name == "user" && in.Stats.JobsAreUsers:
			t.Text(in.Stats.Name(state.ID))
		case a.Integer:
			t.OptionalInt(value.Number, present)
		default:
			t.Text(value.Text)
		}
	}
}
