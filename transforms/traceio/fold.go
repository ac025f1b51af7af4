package traceio

import (
	"math"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/transforms/stages"
)

// folder folds task events into their jobs' states, once repeats are gone. It is for one goroutine.
type folder struct {
	query   stages.Query
	gap     datatypes.Micros
	columns *columns
	grouped input.Types
	table   *job.Table
	stats   publish.Stats
	minutes minuteCounter

	// These are buffers.
	attributes job.Values
	cells      [][]byte
}

func (r reader) newFolder() *folder {
	return &folder{
		query: r.Query, gap: r.Query.MergeGap(), columns: r.taskColumns(), grouped: groupedTypes(r.Query), table: newTable(r.Query),
		stats: publish.Stats{Groups: job.Groups{}},
	}
}

func newTable(q stages.Query) *job.Table { return job.NewTable(q.MergeGap(), q.Tasks) }

// add takes a row with its values. Measured is false for a trace's times before and after it.
func (f *folder) add(r *input.Row, values []input.Value, measured bool) {
	q, c := &f.query, f.columns
	key := job.Key{ID: r.Job}
	if len(q.By) > 0 && f.grouped.Has(r.Type) {
		key.Group = f.stats.Groups.Add(f.textsOf(c.by.of(values)))
	}
	entry := f.table.Entry(key)
	if r.Type != datatypes.Submit {
		if q.AllEvents {
			entry.Count(r.Type)
		}
		return
	}

	entry.Submit(r.Time, r.Task)
	for i, v := range c.measures.of(values) {
		if v.Present {
			entry.AddMeasure(r.Time, i, q.Measures[i].Func, v.Number)
		}
	}
	if q.Attributes {
		f.attributes = c.appendAttributes(f.attributes[:0], r.Time, values)
		for _, v := range f.attributes {
			entry.AddValue(v)
		}
		switch string(c.ending.of(values)[0].Text) {
		case "fail":
			entry.Count(datatypes.Fail)
		case "kill":
			entry.Count(datatypes.Kill)
		}
	}
	if q.Rows {
		entry.AddRow(job.Row{Time: r.Time, Task: r.Task, Cells: f.textsOf(c.cells.of(values))})
	}
	if q.Pauses && measured {
		f.minutes.add(r.Time)
	}
}

// needsOnlySpans reports whether a row with no values adds nothing to its job but a time.
func (f *folder) needsOnlySpans() bool {
	return !f.query.Tasks && !f.query.AllEvents && !f.query.Pauses
}

// addBurst is [folder.add] for rows of one job, if the query needs only spans. It returns how many are SUBMITs.
func (f *folder) addBurst(rows []input.Row) int64 {
	// No branch depends on a row's type, which the processor could not predict.
	span := datatypes.Span{First: math.MaxInt64, Last: math.MinInt64}
	for i := range rows {
		r := &rows[i]
		more := datatypes.Span{First: min(span.First, r.Time), Last: max(span.Last, r.Time), Count: span.Count + 1}
		if r.Type == datatypes.Submit {
			span = more
		}
	}
	entry := f.table.Entry(job.Key{ID: rows[0].Job})
	switch {
	case span.Count == 0:
	case uint64(span.Last-span.First) <= uint64(f.gap):
		entry.SubmitSpan(span)
	default:
		for _, r := range rows {
			if r.Type == datatypes.Submit {
				entry.Submit(r.Time, r.Task)
			}
		}
	}
	return span.Count
}

// textsOf returns the values' texts, which are valid until the next call.
func (f *folder) textsOf(values []input.Value) [][]byte {
	f.cells = f.cells[:0]
	for i := range values {
		f.cells = append(f.cells, values[i].Text)
	}
	return f.cells
}

// finish returns the stats. The table is the caller's to empty.
func (f *folder) finish() publish.Stats {
	f.stats.SelectedPerMinute = f.minutes.finish()
	f.stats.Add(publish.Stats{PerMinute: f.stats.SelectedPerMinute})
	return f.stats
}

// minuteCounter counts times by their minute. It goes to its map only when the minute changes.
type minuteCounter struct {
	counts    map[int64]int64
	minute, n int64
}

func (c *minuteCounter) add(t datatypes.Micros) {
	const length = 60_000_000
	minute := int64(t / length)
	if t%length < 0 {
		minute--
	}
	if minute != c.minute {
		c.finish()
		c.minute = minute
	}
	c.n++
}

func (c *minuteCounter) finish() map[int64]int64 {
	if c.counts == nil {
		c.counts = map[int64]int64{}
	}
	if c.n > 0 {
		c.counts[c.minute] += c.n
		c.n = 0
	}
	return c.counts
}
