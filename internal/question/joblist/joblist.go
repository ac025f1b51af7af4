// Package joblist is the question of the command jobs: one row for each selected job.
package joblist

import (
	"io"
	"iter"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/transforms/stages"
)

func init() { question.RegisterTable[Question]() }

// Question writes a row for each job, with or without a SUBMIT. What the log cannot tell is empty.
type Question struct{ question.JobTable }

// Needs the tasks, all events and the attributes.
func (Question) Needs(q stages.Query) stages.Query {
	q.Tasks, q.AllEvents, q.Attributes, q.Pauses = true, true, true, false
	return q
}

// Render writes the table.
func (Question) Render(to io.Writer, in *question.Input, rows iter.Seq[job.Packed]) error {
	columns := slices.Concat(in.JobColumns(), attributeColumns(in), in.TimeColumns("submit", "schedule", "end"),
		table.Texts("outcome"), table.Ints("tasks", "submits", "evictions", "failures", "kills", "stages", "largest"), question.MeasureColumns(in.Query.Measures))
	return in.WriteTable(to, question.Table{Columns: columns, Rank: "largest"}, func(w *table.Writer) {
		for state := range in.SortedJobs(slices.Collect(rows)) {
			addJob(w, in, state)
		}
	})
}

func addJob(w *table.Writer, in *question.Input, state *job.State) {
	addTime := func(e job.Event, present bool) { w.OptionalInt(int64(e.Time), present) }
	hasEvents := !in.Stats.AllSubmits
	in.JobCells(state.Key()).AddTo(w)
	addAttributes(w, in, state)
	addTime(state.First(datatypes.Submit))
	addTime(state.First(datatypes.Schedule))
	addTime(state.Ending())
	w.Text(in.Outcome(state))
	w.OptionalInt(state.CountTasks())
	w.Int(job.CountSubmits(state.Spans))
	w.OptionalInt(state.Evictions, hasEvents)
	w.OptionalInt(state.Failures, hasEvents || in.Stats.Endings)
	w.OptionalInt(state.Kills, hasEvents || in.Stats.Endings)
	w.Int(int64(len(state.Spans)), job.MostSubmits(state.Spans))
	for measure := range in.Query.Measures {
		question.AddMeasure(w, state.Total(measure).Result())
	}
}

// attributeColumns leaves out those that the query groups by, as the table has them already.
func attributeColumns(in *question.Input) (columns []table.Column) {
	for _, a := range job.Attributes {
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

func addAttributes(w *table.Writer, in *question.Input, state *job.State) {
	for i, a := range job.Attributes {
		switch value, present := state.Values.Get(i); {
		case slices.Contains(in.Query.By, a.Name):
		case a.Name == "user" && in.Stats.JobsAreUsers:
			w.Text(in.Stats.Name(state.ID))
		case a.Integer:
			w.OptionalInt(value.Number, present)
		default:
			w.Text(value.Text)
		}
	}
}
