package traceio

import (
	"bytes"
	"math"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

// taskFold folds task events into their jobs' states, once repeats are gone. It is for one goroutine.
type taskFold struct {
	query   stages.Query
	gap     datatypes.Micros
	fields  *fields
	grouped columns.Types
	// onlySpans means that a row adds nothing to its job but a time.
	onlySpans bool
	table     *job.Table
	stats     publish.Stats
	// These are buffers.
	attributes job.Values
	by, cells  [][]byte
	numbers    []cell.Number
}

func (r reader) newFold() *taskFold {
	q, fields := r.Query, r.taskFields()
	return &taskFold{
		query: q, gap: q.MergeGap(), fields: fields, grouped: groupedTypes(q), table: newTable(q),
		onlySpans: !q.Tasks && !q.AllEvents && !q.Pauses && len(fields.columns) == 0 && !r.filters(spec.Tasks),
		stats: publish.Stats{
			Groups: job.Groups{}, Grouped: map[job.Key]struct{}{}, Kept: make([]cell.Spellings, len(q.Keep)),
			PerMinute: map[int64]int64{}, SelectedPerMinute: map[int64]int64{},
		},
		by: make([][]byte, len(q.By)),
	}
}

func newTable(q stages.Query) *job.Table { return job.NewTable(q.MergeGap(), q.Tasks) }

// burstEnd returns the end of the run of one job's rows that starts at first. Logs come in such bursts.
func burstEnd(b *rows.Block, first int) int {
	end := first + 1
	for end < len(b.Jobs) && b.Jobs[end] == b.Jobs[first] {
		end++
	}
	return end
}

// add folds the rows from first to end, which are of one job.
func (f *taskFold) add(b *rows.Block, first, end int) {
	if f.onlySpans {
		f.addTimes(b.Jobs[first], b.Times[first:end], b.Types[first:end])
		return
	}
	var group int64 // It is that of the values in f.by, or 0.
	for row := first; row < end; row++ {
		if !b.Passes[row] {
			f.stats.Filtered++
			if f.query.Pauses && b.Types[row] == datatypes.Submit {
				countMinute(f.stats.PerMinute, b, row)
			}
			continue
		}
		key := job.Key{ID: b.Jobs[row]}
		if len(f.by) > 0 && f.grouped.Has(b.Types[row]) {
			group = f.groupOf(b, row, group)
			key.Group = group
		}
		entry := f.table.Entry(key)
		if b.Types[row] == datatypes.Submit {
			f.addSubmit(entry, b, row)
		} else if f.query.AllEvents {
			entry.Count(b.Types[row])
		}
	}
}

// groupOf returns a row's group, given the one that it returned last.
func (f *taskFold) groupOf(b *rows.Block, row int, group int64) int64 {
	by := f.fields.by.of(b)
	for i := range by {
		if text := by[i].Texts[row]; group == 0 || !bytes.Equal(text, f.by[i]) {
			f.by[i], group = text, 0
		}
	}
	if group == 0 {
		group = f.stats.Groups.Add(f.by)
		if f.query.Scale.Parts {
			f.stats.Grouped[job.Key{ID: b.Jobs[row], Group: group}] = struct{}{}
		}
	}
	return group
}

func (f *taskFold) addSubmit(entry job.Entry, b *rows.Block, row int) {
	q, time := &f.query, b.Times[row]
	entry.Submit(time, b.Tasks[row])
	measures := f.fields.measures.of(b)
	for i := range measures {
		if n := measures[i].Numbers[row]; n.Present {
			entry.AddMeasure(time, i, q.Measures[i].Func, n.Decimal())
		}
	}
	if q.Attributes {
		f.attributes = f.fields.appendAttributes(f.attributes[:0], b, row)
		for _, v := range f.attributes {
			entry.AddValue(v)
		}
		switch ending := f.fields.ending.of(b)[0].Texts[row]; {
		case bytes.Equal(ending, batchjob.Fail.Text()):
			entry.Count(datatypes.Fail)
		case bytes.Equal(ending, batchjob.Kill.Text()):
			entry.Count(datatypes.Kill)
		}
	}
	if q.Rows {
		f.cells = f.cells[:0]
		for _, column := range f.fields.cells.of(b) {
			f.cells = append(f.cells, column.Texts[row])
		}
		for i, text := range f.cells[1:] {
			f.stats.Kept[i].Add(text)
		}
		entry.AddRow(job.Row{Time: time, Task: b.Tasks[row], Cells: f.cells})
	}
	if q.Lives && b.BatchLog {
		f.numbers = f.numbers[:0]
		numbers := f.fields.numbers.of(b)
		for i := range numbers {
			f.numbers = append(f.numbers, numbers[i].Numbers[row])
		}
		entry.AddRow(job.Row{Time: time, Numbers: f.numbers})
	}
	if q.Pauses {
		countMinute(f.stats.PerMinute, b, row)
		countMinute(f.stats.SelectedPerMinute, b, row)
	}
}

// countMinute counts a row by its minute, unless it has one of a trace's times before and after it.
func countMinute(perMinute map[int64]int64, b *rows.Block, row int) {
	const minute = 60_000_000
	switch t := b.Times[row]; {
	case b.Trace && !t.InTrace():
	case t%minute < 0:
		perMinute[int64(t/minute)-1]++
	default:
		perMinute[int64(t/minute)]++
	}
}

// addTimes folds a burst at once, if no pause within it can be longer than the gap.
func (f *taskFold) addTimes(id datatypes.JobID, times []datatypes.Micros, types []datatypes.EventType) {
	// No branch depends on a row's type, which the processor could not predict.
	span := datatypes.Span{First: math.MaxInt64, Last: math.MinInt64}
	for i, time := range times {
		more := datatypes.Span{First: min(span.First, time), Last: max(span.Last, time), Count: span.Count + 1}
		if types[i] == datatypes.Submit {
			span = more
		}
	}
	entry := f.table.Entry(job.Key{ID: id})
	switch {
	case span.Count == 0:
	case uint64(span.Last-span.First) <= uint64(f.gap):
		entry.SubmitSpan(span)
	default:
		for i, time := range times {
			if types[i] == datatypes.Submit {
				entry.Submit(time, rows.NoTask)
			}
		}
	}
}
