// Package submits is the question of the command submits: each SUBMIT with its stage.
package submits

import (
	"io"
	"iter"
	"slices"
	"strconv"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/transforms/stages"
)

func init() { question.RegisterTable[Question]() }

// Question writes a row for each SUBMIT of a selected job, by job, time and task.
type Question struct {
	question.JobTable
	// Keep names the columns of the input that are added at the end.
	Keep []string
}

// Needs the single SUBMITs.
func (s Question) Needs(q stages.Query) stages.Query {
	q.Rows, q.Keep, q.Pauses = true, s.Keep, false
	return q
}

// Render writes the table. It unpacks and sorts one job's SUBMITs at a time.
func (s Question) Render(to io.Writer, in *question.Input, rows iter.Seq[job.Packed]) error {
	task := table.Ints("task")
	if in.Stats.NamedTasks {
		task = table.Texts("task")
	}
	columns := slices.Concat(in.JobColumns(), task, in.TimeColumns("time"), table.Ints("stage", "stage_submits", "pause_us"))
	hasSemicolons := slices.ContainsFunc(in.Stats.Files, func(f input.Report) bool { return f.DecimalCommas })
	pointMayGroup := in.Layout.Decimal == "comma" || (in.Layout.Decimal == "" && hasSemicolons)
	kinds := make([]table.Kind, len(s.Keep))
	for i, name := range s.Keep {
		kinds[i] = table.Text
		if i < len(in.Stats.Kept) {
			kinds[i] = kindOf(in.Stats.Kept[i], pointMayGroup)
		}
		columns = append(columns, table.Column{Name: name, Kind: kinds[i]})
	}
	return in.WriteTable(to, question.Table{Columns: columns}, func(w *table.Writer) {
		var sorted sortedRows
		for state := range in.SortedJobs(slices.Collect(rows)) {
			sorted.load(state)
			cells, stage := in.JobCells(state.Key()), 0
			for i, row := range sorted.rows {
				if i == sorted.ends[stage] {
					stage++
				}
				cells.AddTo(w)
				addTask(w, row.task, sorted.cell(row, 0), in.Stats.NamedTasks)
				w.Int(int64(row.time), int64(stage+1), state.Spans[stage].Count)
				w.OptionalInt(int64(row.time-sorted.rows[max(i-1, 0)].time), i > 0)
				for column, kind := range kinds {
					addKept(w, kind, sorted.cell(row, 1+column))
				}
			}
		}
	})
}

func addTask(w *table.Writer, index int64, name []byte, asText bool) {
	switch {
	case len(name) > 0 || index == rows.NoTask:
		w.Text(string(name))
	case asText:
		w.Text(strconv.FormatInt(index, 10))
	default:
		w.Int(index)
	}
}
