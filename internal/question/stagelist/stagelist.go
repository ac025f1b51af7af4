// Package stagelist is the question of the command stages: every stage of every selected job.
package stagelist

import (
	"io"
	"iter"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/transforms/stages"
)

func init() { question.Register[Question]() }

// Question writes a row for each stage, by job and then by time.
type Question struct {
	// Detail adds the column new_tasks.
	Detail bool
}

// Check refuses tuples.
func (Question) Check(s question.Settings) error { return question.CheckTable(s) }

// Needs the tasks of each stage, and all endings.
func (Question) Needs(q stages.Query) stages.Query {
	q.Tasks, q.Outcomes, q.Pauses = true, q.Outcomes || !q.AllEvents, false
	return q
}

// Rows are the jobs themselves.
func (Question) Rows(_ beam.Scope, _ stages.Query, jobs beam.PCollection) beam.PCollection {
	return jobs
}

// Render writes the table.
func (q Question) Render(w io.Writer, in *question.Input, rows iter.Seq[job.Packed]) error {
	var detail []table.Column
	if q.Detail {
		detail = table.Ints("new_tasks")
	}
	t, err := in.NewTable(w, table.CSV, in.JobColumns(), table.Ints("stage"), in.TimeColumns("start", "end"), table.Ints("submits", "tasks"),
		table.Bools("largest"), table.Texts("outcome"), table.Bools("at_edge"), detail, in.MeasureColumns())
	if err != nil {
		return err
	}
	edge, gap := in.Stats.Edge(), in.Query.StageGap()
	sums := make([][]job.Sum, len(in.Query.Measures))
	for state := range in.SortedJobs(rows) {
		tasks, largest := state.DistinctTasks(), job.Largest(state.Spans)
		var newTasks []int64
		if q.Detail {
			newTasks = state.NewTasks()
		}
		for measure := range sums {
			sums[measure] = state.SumsOf(measure)
		}
		for i, stage := range state.Spans {
			if !t.StartRow(stage.Count) {
				continue
			}
			t.Job(state.Key())
			t.Int(int64(i+1), int64(stage.First), int64(stage.Last), stage.Count)
			t.OptionalInt(tasks[i], tasks[i] > 0)
			t.Bool(i == largest)
			t.Outcome(state)
			t.Bool(edge.Cuts(stage, gap))
			if q.Detail {
				t.OptionalInt(newTasks[i], tasks[i] > 0)
			}
			for _, ofStages := range sums {
				t.Measure(ofStages[i])
			}
		}
	}
	return t.Close()
}
