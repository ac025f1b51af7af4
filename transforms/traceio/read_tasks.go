package traceio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/transforms/dedup"
	"example.com/jobstages/transforms/stages"
)

func init() {
	beam.RegisterDoFn(&readTaskTableFn{})
	register.Iter1[[]byte]()
}

// ReadRuns reads the task table, and folds the SUBMITs of the selected jobs into spans. Two spans of a job
// may overlap or touch, when they come from different readers.
//
// It takes the selected jobs of [ReadMarks], and returns packed spans for stages.Sessions or stages.Join,
// and tallies for a writer.
func ReadRuns(s beam.Scope, f *Files, selected beam.PCollection) (spans, tallies beam.PCollection) {
	s = s.Scope("traceio.ReadRuns")
	groups := createGroups(s, f.tasks, f.reader.Spread)
	spans, repeating, tallies := beam.ParDo3(s, &readTaskTableFn{Reader: f.reader}, groups, beam.SideInput{Input: selected})
	if !f.Query.Dedup {
		return spans, tallies
	}
	// A span has forgotten which SUBMITs it holds, so these are folded only after the repeats are gone.
	distinct, dropped := beam.ParDo2(s, &foldDistinctFn{Reader: f.reader}, dedup.Bounded(s, repeating))
	return beam.Flatten(s, spans, distinct), beam.Flatten(s, tallies, dropped)
}

type readTaskTableFn struct {
	Reader   reader
	selected *selection
}

func (fn *readTaskTableFn) ProcessElement(ctx context.Context, g fileGroup, selected func(*[]byte) bool,
	emit func(int64, jobs.Packed), emitRepeating func(string, dedup.Batch), emitTally func(publish.Tally),
) error {
	r, q := fn.Reader, fn.Reader.Query
	if fn.selected == nil {
		fn.selected = newSelection(q, selected)
	}
	sum := newTable(q)
	handOn := func(t *taskRows) {
		if sum.Absorb(t.table); !r.Whole && sum.Size() >= r.SpillAt {
			sum.Emit(false, emit)
		}
		t.repeating.Flush(emitRepeating)
	}

	var tally publish.Tally
	threads := make([]*taskRows, r.threads())
	err := relay(ctx, func(ctx context.Context, onDoFn func(func())) (err error) {
		sinks := make([]input.Sink, len(threads))
		for i := range threads {
			t := newTaskRows(q, fn.selected)
			threads[i], sinks[i] = t, func(rows []input.Row) {
				if t.take(rows); t.table.Size() >= r.SpillAt || t.repeating.Size() >= repeatingBytes {
					full := *t
					t.table, t.repeating = newTable(q), newRepeating()
					onDoFn(func() { handOn(&full) })
				}
			}
		}
		tally.Files, err = input.Read(ctx, g.Files, taskOptions(r), sinks...)
		return err
	})
	if err != nil {
		return r.fail(err)
	}
	for _, t := range threads {
		handOn(t)
		tally.Add(t.tally)
	}
	if r.Whole {
		fn.selected = nil // There is no other group to keep it for.
	}
	sum.Emit(r.Whole, emit)
	emitTally(tally)
	return nil
}

func taskOptions(r reader) input.Options {
	q, o := r.Query, r.options(input.Tasks)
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

func newTable(q stages.Query) *jobs.Table { return jobs.NewTable(q.MergeGap(), q.Tasks) }

// taskRows folds the rows that one goroutine reads.
type taskRows struct {
	query    stages.Query
	selected *selection
	table    *jobs.Table
	// repeating gets the events in place of the table, if repeats are to be dropped.
	repeating *dedup.Packer
	tally     publish.Tally
}

func newTaskRows(q stages.Query, selected *selection) *taskRows {
	return &taskRows{
		query: q, selected: selected, table: newTable(q), repeating: newRepeating(),
		tally: publish.Tally{PerMinute: map[int64]int64{}, SelectedPerMinute: map[int64]int64{}},
	}
}

func (t *taskRows) take(rows []input.Row) {
	q := &t.query
	if q.Pauses {
		countByMinute(t.tally.PerMinute, rows)
	}
	if rows = t.selected.keep(rows); q.Pauses {
		countByMinute(t.tally.SelectedPerMinute, rows)
	}
	t.tally.SelectedRows += int64(len(rows))
	for i := range rows {
		r := &rows[i]
		if r.Type == datatypes.Submit {
			if t.tally.SelectedSubmits++; q.Attributes && r.Priority != input.NoPriority {
				t.table.Raise(r.Job, int64(r.Priority))
			}
		}
		if q.Dedup && (r.Type == datatypes.Submit || q.AllEvents) {
			t.packRepeating(r)
		} else if t.table.Add(r.Job, r.Time, r.Task, r.Type); q.AllEvents {
			t.table.Count(r.Job, r.Type)
		}
	}
}

// countByMinute counts SUBMITs. It goes to the map only when the minute changes.
func countByMinute(counts map[int64]int64, rows []input.Row) {
	const minute = 60_000_000
	var open, n int64
	for i := range rows {
		if r := &rows[i]; r.Type == datatypes.Submit && r.Time.InTrace() {
			at := int64(r.Time / minute)
			if at != open && n > 0 {
				counts[open], n = counts[open]+n, 0
			}
			open, n = at, n+1
		}
	}
	if n > 0 {
		counts[open] += n
	}
}
