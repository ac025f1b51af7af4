// Package submits is the question of the command submits: each SUBMIT with its stage.
package submits

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/transforms/stages"
)

func init() { question.Register[Question]() }

// Question writes a row for each SUBMIT of a selected job, by job, time and task.
type Question struct {
	// Keep names the columns of the input that are added at the end.
	Keep []string
}

// Check refuses tuples.
func (Question) Check(s question.Settings) error { return question.CheckTable(s) }

// Needs the single SUBMITs.
func (s Question) Needs(q stages.Query) stages.Query {
	q.Rows, q.Keep, q.Pauses = true, s.Keep, false
	return q
}

// Rows are the jobs themselves.
func (Question) Rows(_ beam.Scope, _ stages.Query, jobs beam.PCollection) beam.PCollection {
	return jobs
}

// Render writes the table. It unpacks and sorts one job's SUBMITs at a time.
func (s Question) Render(w io.Writer, in *question.Input, jobs iter.Seq[job.Packed]) error {
	task := table.Ints("task")
	if in.Stats.NamedTasks {
		task = table.Texts("task")
	}
	kinds := make([]publish.Kind, len(s.Keep))
	copy(kinds, in.Stats.Kept)
	t, err := in.NewTable(w, table.CSV, in.JobColumns(), task, in.TimeColumns("time"),
		table.Ints("stage", "stage_submits", "pause_us"), s.keptColumns(kinds))
	if err != nil {
		return err
	}
	var rows []job.Row
	for state := range in.SortedJobs(jobs) {
		rows = slices.AppendSeq(slices.Grow(rows[:0], int(job.CountSubmits(state.Spans))), state.Rows.All())
		slices.SortFunc(rows, compareRows)
		stage := 0
		for i, row := range rows {
			if row.Time > state.Spans[stage].Last {
				stage++
			}
			t.Job(state.Key())
			addTask(t, row, in.Stats.NamedTasks)
			t.Int(int64(row.Time), int64(stage+1), state.Spans[stage].Count)
			t.OptionalInt(int64(row.Time-rows[max(i-1, 0)].Time), i > 0)
			for column, text := range row.Cells[1:] {
				addKept(t, string(text), kinds[column])
			}
		}
	}
	return t.Close()
}

// compareRows orders by time and task. A row's first cell is its task's name, if it has one.
func compareRows(a, b job.Row) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	if order := cmp.Or(bytes.Compare(a.Cells[0], b.Cells[0]), cmp.Compare(a.Task, b.Task)); order != 0 {
		return order
	}
	return slices.CompareFunc(a.Cells, b.Cells, bytes.Compare)
}

func (s Question) keptColumns(kinds []publish.Kind) (columns []table.Column) {
	for i, name := range s.Keep {
		switch kinds[i] {
		case publish.Integer, publish.LongInteger:
			columns = append(columns, table.Ints(name)...)
		case publish.Number:
			columns = append(columns, table.Numbers(name)...)
		default:
			columns = append(columns, table.Texts(name)...)
		}
	}
	return columns
}

func addTask(t *question.Table, row job.Row, asText bool) {
	switch name := row.Cells[0]; {
	case len(name) > 0 || row.Task == input.NoTask:
		t.Text(string(name))
	case asText:
		t.Text(strconv.FormatInt(row.Task, 10))
	default:
		t.Int(row.Task)
	}
}

// addKept relies on the kind, which every text of the column was found to fit.
func addKept(t *question.Table, text string, kind publish.Kind) {
	if kind == publish.Text || text == "" {
		t.Text(text)
	} else if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		t.Int(whole)
	} else {
		number, _ := strconv.ParseFloat(text, 64)
		t.Float(number)
	}
}
