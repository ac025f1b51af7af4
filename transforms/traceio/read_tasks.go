package traceio

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"golang.org/x/sync/errgroup"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/elements"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spec"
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
	return readTasks(s.Scope("traceio.ReadSubmitSpans"), f.Tasks, &readTaskTableFn{Reader: newReader(f)}, selected)
}

func readTasks(s beam.Scope, groups []batch.Group, fn *readTaskTableFn, selected beam.PCollection) (spans, stats beam.PCollection) {
	r := fn.Reader
	spans, records, stats := beam.ParDo3(s, fn, createGroups(s, groups, r.Spread), beam.SideInput{Input: selected})
	if r.SeesAll || r.Query.KeepRepeats {
		return spans, stats
	}
	// A span has forgotten which SUBMITs it holds, so events that may repeat are folded only after a shuffle.
	distinct, moreStats := beam.ParDo2(s, &foldDistinctFn{Reader: r}, beam.GroupByKey(s, records))
	return beam.Flatten(s, spans, distinct), beam.Flatten(s, stats, moreStats)
}

// readTaskTableFn emits spans, and the records of events whose repeats another reader may have.
type readTaskTableFn struct {
	Reader reader
	// AllJobs keeps the rows of jobs that are not selected, too.
	AllJobs bool

	selected *selection
}

func (fn *readTaskTableFn) ProcessElement(ctx context.Context, g batch.Group, selected func(*[]byte) bool,
	emit func(int64, job.Packed), emitRecords func(int64, []byte), emitStats func(publish.Stats),
) error {
	r := fn.Reader
	if fn.selected == nil {
		fn.selected = newSelection(r.Query, elements.Of(selected))
	}
	records := newShelf(r.Partitions)
	defer records.data.Close()
	// A reader that hands on all its jobs at once knows which of them have nothing left to merge.
	sum, complete := newTable(r.Query), r.SeesAll
	threads := make([]*taskRows, r.threads())

	options := taskOptions(r)
	if !fn.selected.all && !fn.AllJobs && !r.Query.Pauses {
		options.WantsJob = fn.selected.has
	}
	var stats publish.Stats
	err := relay(ctx, func(ctx context.Context, onDoFn func(func())) (err error) {
		sinks := make([]func(*rows.Block), len(threads))
		for i := range threads {
			t := &taskRows{readTaskTableFn: fn, deduplicator: r.newDeduplicator()}
			t.records = partitioner{t.fields.schema, make([][]byte, r.Partitions), records.put}
			if !r.SeesAll {
				t.records.take = func(partition int64, full []byte) {
					full = slices.Clone(full)
					onDoFn(func() { emitRecords(partition, full) })
				}
			}
			t.handOn = func(table *job.Table) {
				onDoFn(func() {
					sum.Absorb(table)
					if sum.Size() >= r.SpillAt && (!complete || sum.Size() >= maxCompleteSize) {
						complete = false
						sum.Emit(r.Query.Scale.Shards, false, emit)
					}
				})
			}
			threads[i], sinks[i] = t, t.take
		}
		if stats, err = r.read(ctx, g, options, sinks); err != nil {
			return err
		}
		for _, t := range threads {
			t.records.flush()
		}
		return foldShelf(ctx, records, threads)
	})
	if err != nil {
		return r.Link.Fail(ctx, err)
	}

	for _, t := range threads {
		sum.Absorb(t.table)
		stats.Add(t.stats)
	}
	if r.SeesAll {
		fn.selected = nil // There is no other group to keep it for.
	}
	sum.Emit(r.Query.Scale.Shards, complete, emit)
	emitStats(r.withoutLabels(stats, emit))
	return nil
}

// maxCompleteSize is the [job.Table.Size] up to which a single reader holds on to its jobs.
const maxCompleteSize = 1 << 20

// foldShelf shares the partitions among the threads.
func foldShelf(ctx context.Context, s *shelf, threads []*taskRows) error {
	if s.err != nil || s.data.Size() == 0 {
		return s.err
	}
	var next atomic.Int64
	var group errgroup.Group
	for _, t := range threads {
		group.Go(func() (err error) {
			var records []byte
			for i := next.Add(1) - 1; int(i) < len(s.pieces) && ctx.Err() == nil; i = next.Add(1) - 1 {
				records, err = s.readPartition(records, int(i), passBytes, func(some []byte) { t.fold(some, t.handOnIfFull) })
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func taskOptions(r reader) input.Options {
	q, o := r.Query, r.options(spec.Tasks)
	o.Columns, o.Folds = r.taskFields().schema.Columns, !q.KeepRepeats
	o.NeedTask = q.NeedTasks || q.Dedup
	o.SkipTask = !o.NeedTask && !q.Tasks && !q.Rows
	switch {
	case len(q.Jobs) > 0 || q.EndedBy == datatypes.AnyJob: // Any event makes a job known.
	case q.AllEvents:
		o.Only = columns.TypesOf(datatypes.Submit, datatypes.Evict, datatypes.Fail, datatypes.Kill)
	default:
		o.Only = columns.TypesOf(datatypes.Submit)
	}
	return o
}

// taskRows takes the rows that one goroutine reads.
type taskRows struct {
	*readTaskTableFn
	*deduplicator
	records partitioner
	// handOn takes over a table that is full.
	handOn func(*job.Table)
}

func (t *taskRows) take(b *rows.Block) {
	if len(b.Records) > 0 {
		t.takeRecords(b)
		return
	}
	for first, end := 0, 0; first < b.Len(); first = end {
		end = burstEnd(b, first)
		selected := t.selected.has(b.Jobs[first])
		if selected {
			t.count(b.Types[first:end])
		}
		switch {
		case !selected && !t.AllJobs:
			t.passBy(b, first, end)
		case t.query.Dedup:
			t.holdBack(b, first, end)
		default:
			t.add(b, first, end)
		}
	}
	t.handOnIfFull()
}

// takeRecords keeps a batch log's until all are read. A note need not say whose job it is about.
func (t *taskRows) takeRecords(b *rows.Block) {
	for row := range b.Records {
		switch {
		case b.Records[row].Kind.Has(batchjob.Note):
		case t.selected.has(b.Jobs[row]):
			t.stats.SelectedRows++
			t.stats.SelectedSubmits++
		case !t.AllJobs:
			t.passBy(b, row, row+1)
			continue
		}
		t.records.add(b, row)
	}
}

func (t *taskRows) count(selected []datatypes.EventType) {
	var submits int64
	for _, what := range selected {
		submits += wire.Bool(what == datatypes.Submit)
	}
	t.stats.SelectedRows += int64(len(selected))
	t.stats.SelectedSubmits += submits
}

// passBy takes rows of a job that is not selected.
func (t *taskRows) passBy(b *rows.Block, first, end int) {
	for row := first; t.query.Pauses && row < end; row++ {
		if b.Types[row] == datatypes.Submit {
			countMinute(t.stats.PerMinute, b, row)
		}
	}
}

// holdBack keeps the rows whose repeats would count, until all are read. It folds the others.
func (t *taskRows) holdBack(b *rows.Block, first, end int) {
	for row := first; row < end; row++ {
		if b.Types[row] == datatypes.Submit || t.query.AllEvents {
			t.records.add(b, row)
		} else {
			t.add(b, row, row+1)
		}
	}
}

func (t *taskRows) handOnIfFull() {
	if table := t.table; table.Size() >= t.Reader.SpillAt {
		t.table = newTable(t.query)
		t.handOn(table)
	}
}
