// Package joblist is the question of the command jobs: one row for each selected job.
package joblist

import (
	"io"
	"iter"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/output/table"
	"example.com/jobstages/internal/question"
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
	attributes := in.Query.KeptAttributes()
	t := in.NewTable(table.CSV, in.JobColumn(), attributeColumns(attributes), table.Ints("submit_us", "schedule_us", "end_us"),
		table.Texts("outcome"), table.Ints("tasks", "submits", "evictions", "failures", "kills", "stages", "largest"))
	timeOf := func(e job.Event, present bool) { t.OptionalInt(int64(e.Time), present) }
	for state := range in.SortedJobs(rows) {
		t.Job(state.ID)
		for i, attribute := range attributes {
			switch value, present := state.Values.Get(i); {
			case attribute.Name == "user" && in.Stats.JobsAreUsers:
				t.Text(in.Stats.Name(state.ID))
			case attribute.Integer:
				t.OptionalInt(value.Number, present)
			default:
				t.OptionalText(value.Text, present)
			}
		}
		timeOf(state.First(datatypes.Submit))
		timeOf(state.First(datatypes.Schedule))
		timeOf(state.Ending())
		t.Outcome(state)
		t.OptionalInt(state.CountTasks())
		t.Int(job.CountSubmits(state.Spans))
		t.OptionalInt(state.Evictions, !in.Stats.AllSubmits)
		t.OptionalInt(state.Failures, !in.Stats.AllSubmits)
		t.OptionalInt(state.Kills, !in.Stats.AllSubmits)
		t.Int(int64(len(state.Spans)), job.MostSubmits(state.Spans))
	}
	return t.Finish(w)
}

func attributeColumns(attributes job.Attributes) (columns []table.Column) {
	for _, a := range attributes {
		kind := table.Text
		if a.Integer {
			kind = table.Int
		}
		columns = append(columns, table.Column{Name: a.Name, Kind: kind})
	}
	return columns
}
