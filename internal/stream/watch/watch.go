// Package watch is the streaming job's source for files. It takes each file of the two tables once,
// when it has settled, and the files that wait in the order of their times.
package watch

import (
	"context"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&sourceFn{})
}

var tables = [...]input.Table{input.Tasks, input.Jobs}

// Params says what to watch. Local paths must be absolute.
type Params struct {
	source.Params
	// Inputs holds the files, folders and globs of each table, indexed by [input.Table].
	Inputs [2][]string
	// Trace is a folder in which the tables are found by their names.
	Trace string
	// Results is a glob of the job's own results, which are never taken for input.
	Results string
	// Settle is how long a file must stay unchanged before it is read.
	Settle time.Duration
}

// Read yields the SUBMITs and the ending events that are not too late, in the form that
// stages.Track takes. Each element has the watermark from before its turn as its timestamp, so
// nothing travels behind the watermark.
//
// It returns a PCollection<KV<string, dedup.Batch>> and a PCollection<source.Update>.
func Read(s beam.Scope, params Params) (batches, updates beam.PCollection) {
	s = s.Scope("watch.Read")
	return beam.ParDo2(s, &sourceFn{Params: params}, beam.Impulse(s))
}

type sourceFn struct {
	source.Watermarks
	Params Params

	feeds [2]*Feed
}

func (*sourceFn) CreateInitialRestriction([]byte) ledger { return ledger{} }

func (*sourceFn) SplitRestriction(_ []byte, l ledger) []ledger { return []ledger{l} }

func (*sourceFn) RestrictionSize([]byte, ledger) float64 { return 1 }

func (*sourceFn) CreateTracker(l ledger) *source.Tracker[ledger] { return source.NewTracker(l) }

func (*sourceFn) InitialWatermarkEstimatorState(beam.EventTime, ledger, []byte) int64 { return 0 }

func (fn *sourceFn) ProcessElement(ctx context.Context, watermark *sdf.ManualWatermarkEstimator, tracker *source.Tracker[ledger], _ []byte,
	emit func(beam.EventTime, string, dedup.Batch), update func(beam.EventTime, source.Update),
) (sdf.ProcessContinuation, error) {
	l := tracker.Begin()
	next, err := fn.take(ctx, &l, source.Turn{Now: time.Now, Emit: emit, Update: update})
	if err != nil {
		return sdf.StopProcessing(), fault.Mark(err)
	}
	watermark.UpdateWatermark(l.State.Stamp().ToTime())
	return tracker.End(l, next), nil
}

// take completes a turn with the feeds of both tables, and takes it.
func (fn *sourceFn) take(ctx context.Context, l *ledger, turn source.Turn) (source.Next, error) {
	turn.Params, turn.State = fn.Params.Params, &l.State
	for _, table := range tables {
		fn.feeds[table] = Resume(fn.feeds[table], fn.Params, table, l.Read[table])
		turn.Feeds[table] = fn.feeds[table]
	}
	next, err := turn.Take(ctx)
	for _, table := range tables {
		l.Read[table] = fn.feeds[table].Receipts()
	}
	return next, err
}
