package submits

import (
	"bytes"
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
)

// sortedRows is one job's SUBMITs, unpacked, by time and task. It holds no pointer for each row, and its
// buffers serve one job after another.
type sortedRows struct {
	rows []row
	// texts holds all cells. Each lies between two neighbours in bounds.
	texts  []byte
	bounds []int
	// ends has, for each stage, the index after its last row.
	ends []int
}

type row struct {
	time datatypes.Micros
	task int64
	// cells is the index in bounds of the first cell, which is the task's name if it has one.
	cells int
}

func (s *sortedRows) cell(r row, column int) []byte {
	return s.texts[s.bounds[r.cells+column]:s.bounds[r.cells+column+1]]
}

// load takes the rows of a job. The stages' sizes say where each stage's rows belong, so that only those of
// one stage are compared, and they mostly come in order.
func (s *sortedRows) load(state *job.State) {
	s.texts, s.bounds, s.ends = s.texts[:0], append(s.bounds[:0], 0), s.ends[:0]
	count := 0
	for _, stage := range state.Spans {
		s.ends = append(s.ends, count)
		count += int(stage.Count)
	}
	s.rows = slices.Grow(s.rows[:0], count)[:count]
	stage, width := 0, 0
	for r := range state.Rows.All() {
		stage, width = state.SpanAt(r.Time, stage), len(r.Cells)
		s.rows[s.ends[stage]] = row{r.Time, r.Task, len(s.bounds) - 1}
		s.ends[stage]++
		for _, text := range r.Cells {
			s.texts = append(s.texts, text...)
			s.bounds = append(s.bounds, len(s.texts))
		}
	}
	start := 0
	for _, end := range s.ends {
		slices.SortFunc(s.rows[start:end], func(a, b row) int {
			if a.time != b.time {
				return cmp.Compare(a.time, b.time)
			}
			order := cmp.Or(bytes.Compare(s.cell(a, 0), s.cell(b, 0)), cmp.Compare(a.task, b.task))
			for column := 1; order == 0 && column < width; column++ {
				order = bytes.Compare(s.cell(a, column), s.cell(b, column))
			}
			return order
		})
		start = end
	}
}
