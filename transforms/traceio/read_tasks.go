package traceio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/sdk/elements"
	"example.com/jobstages/transforms/dedup"
	"example.com/jobstages/transforms/stages"
)

func init() {
	beam.RegisterDoFn(&readTaskTableFn{})
	register.Iter1[[]byte]()
}

// ReadSubmitSpans reads the task table, and folds the SUBMITs of the selected jobs into spans. Two spans of
// a job may overlap or touch, when they come from different readers.
//
// It takes the selected jobs of [ReadJobEndings], and returns packed spans for stages.Sessions or
// stages.Join, and stats for a writer.
func ReadSubmitSpans(s beam.Scope, f *Files, selected beam.PCollection) (spans, stats beam.PCollection) {
	s = s.Scope("traceio.ReadSubmitSpans")
	spans, events, stats := f.readTasks(s, &readTaskTableFn{Reader: f.reader}, selected)
	if !f.Query.Dedup {
		return spans, stats
	}
	// A span has forgotten which SUBMITs it holds, so these are folded only after the repeats are gone.
	distinct, repeats := beam.ParDo2(s, &foldDistinctFn{Reader: f.reader}, dedup.Bounded(s, events))
	return beam.Flatten(s, spans, distinct), beam.Flatten(s, stats, repeats)
}

func (f *Files) readTasks(s beam.Scope, fn *readTaskTableFn, selected beam.PCollection) (spans, events, stats beam.PCollection) {
	return beam.ParDo3(s, fn, createGroups(s, f.tasks, f.reader.Spread), beam.SideInput{Input: selected})
}

// readTaskTableFn emits spans, or else packed events where repeats are to be dropped first.
type readTaskTableFn struct {
	Reader reader
	// Unfolded emits the events of all jobs, selected or not, and no spans.
	Unfolded bool

	selected *selection
}

func (fn *readTaskTableFn) ProcessElement(ctx context.Context, g fileGroup, selected func(*[]byte) bool,
	emit func(int64, job.Packed), emitEvents func(string, dedup.Batch), emitStats func(publish.Stats),
) error {
	r, q := fn.Reader, fn.Reader.Query
	if fn.selected == nil {
		fn.selected = newSelection(q, elements.Of(selected))
	}
	sum := newTable(q)
	collect := func(table *job.Table, events *dedup.Packer) {
		sum.Absorb(table)
		if !r.SeesAll && sum.Size() >= r.SpillAt {
			sum.Emit(false, emit)
		}
		events.Flush(emitEvents)
	}
	threads := make([]*taskRows, r.threads())
	stats, err := r.read(ctx, g, taskOptions(r), func(i int, onDoFn func(func())) func(input.Batch) {
		t := fn.newTaskRows()
		threads[i] = t
		return func(b input.Batch) {
			t.take(b)
			if table, events := t.table, t.events; table.Size() >= r.SpillAt || events.Size() >= maxEventBytes {
				t.table, t.events = newTable(q), newEventPacker()
				onDoFn(func() { collect(table, events) })
			}
		}
	})
	if err != nil {
		return err
	}
	for _, t := range threads {
		collect(t.table, t.events)
		stats.Add(t.stats)
	}
	if r.SeesAll {
		fn.selected = nil // There is no other group to keep it for.
	}
	sum.Emit(r.SeesAll, emit)
	emitStats(stats)
	return nil
}

func taskOptions(r reader) input.Options {
	q, o := r.Query, r.options(input.Tasks)
	o.Columns = newAttributeReader(q, input.Tasks).columns
	o.NeedTask = q.NeedTasks || q.Dedup
	o.SkipTask = !o.NeedTask && !q.Tasks
	switch {
	case len(q.Jobs) > 0 || q.EndedBy == datatypes.AnyJob: // Any event makes a job known.
	case q.AllEvents:
		o.Only = input.TypesOf(datatypes.Submit, datatypes.Evict, datatypes.Fail, datatypes.Kill)
	default:
		o.Only = input.TypesOf(datatypes.Submit)
	}
	return o
}

func newTable(q stages.Query) *job.Table { return job.NewTable(q.MergeGap(), q.Tasks) }

// taskRows folds the rows that one goroutine reads.
type taskRows struct {
	*readTaskTableFn
	attributes attributeReader
	table      *job.Table
	events     *dedup.Packer
	stats      publish.Stats
	// values and id are buffers.
	values job.Values
	id     []byte
}

func (fn *readTaskTableFn) newTaskRows() *taskRows {
	q := fn.Reader.Query
	return &taskRows{
		readTaskTableFn: fn, attributes: newAttributeReader(q, input.Tasks), table: newTable(q), events: newEventPacker(),
		stats: publish.Stats{PerMinute: map[int64]int64{}, SelectedPerMinute: map[int64]int64{}},
	}
}

func (t *taskRows) take(b input.Batch) {
	q := &t.Reader.Query
	if t.Unfolded {
		for i := range b.Rows {
			t.packEvent(&b.Rows[i])
		}
	}
	if q.Pauses {
		countByMinute(t.stats.PerMinute, b)
	}
	b.Rows = t.selected.keep(b.Rows)
	if q.Pauses {
		countByMinute(t.stats.SelectedPerMinute, b)
	}
	t.stats.SelectedRows += int64(len(b.Rows))
	for i := range b.Rows {
		r := &b.Rows[i]
		if r.Type == datatypes.Submit {
			t.stats.SelectedSubmits++
		}
		if q.Attributes {
			t.values = t.attributes.appendValues(t.values[:0], &b, *r)
			for _, v := range t.values {
				t.table.AddValue(r.Job, v)
			}
		}
		switch {
		case t.Unfolded:
		case q.Dedup && (r.Type == datatypes.Submit || q.AllEvents):
			t.packEvent(r)
		case q.AllEvents:
			t.table.Add(r.Job, r.Time, r.Task, r.Type)
			t.table.Count(r.Job, r.Type)
		default:
			t.table.Add(r.Job, r.Time, r.Task, r.Type)
		}
	}
}

// countByMinute counts the SUBMITs at measured times. It goes to the map only when the minute changes.
func countByMinute(counts map[int64]int64, b input.Batch) {
	const minute = 60_000_000
	var open, n int64
	for i := range b.Rows {
		r := &b.Rows[i]
		if r.Type != datatypes.Submit || (b.Trace && !r.Time.InTrace()) {
			continue
		}
		at := int64(r.Time / minute)
		if r.Time%minute < 0 {
			at--
		}
		if at != open && n > 0 {
			counts[open] += n
			n = 0
		}
		open = at
		n++
	}
	if n > 0 {
		counts[open] += n
	}
}
