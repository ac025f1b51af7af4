// Package stagelist is the question of the command stages: every stage of every selected job.
package stagelist

import (
	"io"
	"iter"
	"slices"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/transforms/stages"
)

func init() { question.RegisterTable[Question]() }

// Question writes a row for each stage, by job and then by time.
type Question struct {
	question.JobTable
	// Detail adds the column new_tasks.
	Detail bool
}

// Needs the tasks of each stage, and all endings.
func (Question) Needs(q stages.Query) stages.Query {
	q.Tasks, q.NeedTasks, q.Pauses = true, true, false
	q.Outcomes = q.Outcomes || !q.AllEvents
	return q
}

// Render writes the table.
func (q Question) Render(to io.Writer, in *question.Input, rows iter.Seq[job.Packed]) error {
	var detail []table.Column
	if q.Detail {
		detail = table.Ints("new_tasks")
	}
	columns := slices.Concat(in.JobColumns(), table.Ints("stage"), in.TimeColumns("start", "end"), table.Ints("submits", "tasks"),
		table.Bools("largest"), table.Texts("outcome"), table.Bools("at_edge"), detail, question.MeasureColumns(in.Query.Measures))
	edge := in.Stats.Edge()
	return in.WriteTable(to, question.Table{Columns: columns, Rank: "submits"}, func(w *table.Writer) {
		for state := range in.SortedJobs(slices.Collect(rows)) {
			q.addStages(w, in, state, edge)
		}
	})
}

func (q Question) addStages(w *table.Writer, in *question.Input, state *job.State, edge job.Edge) {
	cells, outcome := in.JobCells(state.Key()), in.Outcome(state)
	tasks, largest := state.DistinctTasks(), job.Largest(state.Spans)
	var newTasks []int64
	if q.Detail {
		newTasks = state.NewTasks()
	}
	sums := make([][]job.Sum, len(in.Query.Measures))
	for measure := range sums {
		sums[measure] = state.SumsOf(measure)
	}
	for i, stage := range state.Spans {
		cells.AddTo(w)
		w.Int(int64(i+1), int64(stage.First), int64(stage.Last), stage.Count)
		w.OptionalInt(tasks[i], tasks[i] > 0)
		w.Bool(i == largest)
		w.Text(outcome)
		w.Bool(edge.Cuts(stage, in.Query.StageGap()))
		if q.Detail {
			w.OptionalInt(newTasks[i], tasks[i] > 0)
		}
		for _, ofStages := range sums {
			question.AddMeasure(w, ofStages[i].Result())
		}
	}
}
