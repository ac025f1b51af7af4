// Package watch is the source of the streaming job. It takes each file of the two tables once, when
// it has settled, and is the only step that judges time: a Go DoFn cannot read the watermark.
package watch

import (
	"context"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&sourceFn{})
	register.Emitter3[beam.EventTime, string, dedup.Batch]()
	register.Emitter2[beam.EventTime, Update]()
}

const (
	// pause is the time between two turns when there is nothing to read.
	pause = 200 * time.Millisecond
	// turnLength is the time after which a turn takes no further file. The watermark moves, and
	// checkpoints complete, only between turns.
	turnLength = 50 * time.Millisecond
)

// Params says what to watch. Local paths must be absolute.
type Params struct {
	// Run differs between two submissions of the job, also when the second restores the first.
	Run string
	// Inputs holds the files, folders and globs of each table, indexed by scan.Table.
	Inputs [2][]string
	// Trace is a folder in which the tables are found by their names.
	Trace string
	// Results is a glob of the job's own results, which are never taken for input.
	Results string
	// Rejects is the file that lists bad rows. If it is set, they do not end the run.
	Rejects string
	// StopFile ends the stream when it exists.
	StopFile string

	Year    datatypes.Year
	EndedBy datatypes.Endings

	Gap, Range           time.Duration // of event time
	Settle, StopWhenIdle time.Duration // of the clock; a StopWhenIdle of 0 means never
}

// Read yields the SUBMITs and the ending events that are not too late, in the form that
// stages.Track takes. Each element has the watermark from before its file as its timestamp, so
// nothing travels behind the watermark.
//
// It returns a PCollection<KV<string, dedup.Batch>> and a PCollection<Update>.
func Read(s beam.Scope, params Params) (batches, updates beam.PCollection) {
	s = s.Scope("watch.Read")
	return beam.ParDo2(s, &sourceFn{Params: params}, beam.Impulse(s))
}

// sourceFn is a splittable DoFn that never splits. Its restriction is the ledger, which is how the
// runner comes to checkpoint it.
type sourceFn struct {
	Params Params
}

func (*sourceFn) CreateInitialRestriction([]byte) ledger { return ledger{} }

func (*sourceFn) SplitRestriction(_ []byte, l ledger) []ledger { return []ledger{l} }

func (*sourceFn) RestrictionSize([]byte, ledger) float64 { return 1 }

func (*sourceFn) CreateTracker(l ledger) *turn { return &turn{ledger: l} }

func (*sourceFn) InitialWatermarkEstimatorState(beam.EventTime, ledger, []byte) int64 { return 0 }

func (*sourceFn) CreateWatermarkEstimator(millis int64) *sdf.ManualWatermarkEstimator {
	return &sdf.ManualWatermarkEstimator{State: time.UnixMilli(millis)}
}

func (*sourceFn) WatermarkEstimatorState(e *sdf.ManualWatermarkEstimator) int64 {
	return e.State.UnixMilli()
}

func (fn *sourceFn) ProcessElement(ctx context.Context, watermark *sdf.ManualWatermarkEstimator, t *turn, _ []byte,
	emit func(beam.EventTime, string, dedup.Batch), update func(beam.EventTime, Update),
) (sdf.ProcessContinuation, error) {
	w := watcher{Params: fn.Params, ledger: t.begin(), now: time.Now, emit: emit, update: update}
	next, err := w.takeTurn(ctx)
	if err != nil {
		return sdf.StopProcessing(), fault.Mark(err)
	}
	watermark.UpdateWatermark(w.stamp().ToTime())
	t.end(w.ledger, next == stop)
	switch next {
	case stop:
		return sdf.StopProcessing(), nil
	case rest:
		return sdf.ResumeProcessingIn(pause), nil
	default:
		return sdf.ResumeProcessingIn(0), nil
	}
}

// stamp returns the watermark on Beam's clock. It stays short of the timers that wait for the end.
func (w *watcher) stamp() beam.EventTime {
	return min(eventtime.FromMicros(int64(w.Progress.Watermark())), eventtime.Horizon-1)
}
