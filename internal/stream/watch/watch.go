// Package watch is the streaming job's source for files. It takes each file of the two tables once,
// when it has settled or as it grows, and the files that wait in the order of their times.
package watch

import (
	"context"
	"time"

	"example.com/jobstages/internal/spec"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&sourceFn{})
}

var tables = [...]spec.Table{spec.Tasks, spec.Jobs}

// Params says what to watch. Local paths must be absolute.
type Params struct {
	source.Params
	// Inputs holds the files, folders and globs of each table, indexed by [spec.Table].
	Inputs [2][]string
	// TypedInputs holds those of the tasks as the user gave them.
	TypedInputs []string
	// Trace is a folder in which the tables are found by their names.
	Trace string
	// Output is the job's own folder, whose tables are never taken for input.
	Output outbox.Folder
	// Settle is how long a file must stay unchanged before it is read.
	Settle time.Duration
	// Tail reads plain, local files as they grow, and follows their rotations.
	Tail bool
}

// Read yields the SUBMITs and the ending events that are not too late, in the form that
// stages.Track takes. Each element has the watermark from before its poll as its timestamp, so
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

func (*sourceFn) CreateInitialRestriction([]byte) checkpoint { return checkpoint{} }

func (*sourceFn) SplitRestriction(_ []byte, c checkpoint) []checkpoint { return []checkpoint{c} }

func (*sourceFn) RestrictionSize([]byte, checkpoint) float64 { return 1 }

func (*sourceFn) CreateTracker(c checkpoint) *source.Tracker[checkpoint] { return source.NewTracker(c) }

func (*sourceFn) InitialWatermarkEstimatorState(beam.EventTime, checkpoint, []byte) int64 { return 0 }

func (fn *sourceFn) ProcessElement(ctx context.Context, watermark *sdf.ManualWatermarkEstimator, tracker *source.Tracker[checkpoint], _ []byte,
	emit func(beam.EventTime, string, dedup.Batch), update func(beam.EventTime, source.Update),
) (sdf.ProcessContinuation, error) {
	c := tracker.Begin()
	next, err := fn.poll(ctx, &c, source.Poll{Now: time.Now, Emit: emit, Update: update})
	if err != nil {
		return sdf.StopProcessing(), fn.Params.Output.Fail(ctx, fn.Params.Link, err)
	}
	watermark.UpdateWatermark(c.State.Stamp().ToTime())
	return tracker.End(c, next), nil
}

// poll gives a poll the feeds of both tables, and runs it.
func (fn *sourceFn) poll(ctx context.Context, c *checkpoint, poll source.Poll) (source.Next, error) {
	poll.Params, poll.State = fn.Params.Params, &c.State
	for _, table := range tables {
		fn.feeds[table] = Resume(fn.feeds[table], fn.Params, table, c.Read[table])
		poll.Feeds[table] = fn.feeds[table]
	}
	next, err := poll.Run(ctx)
	for _, table := range tables {
		c.Read[table] = fn.feeds[table].Fingerprints()
	}
	return next, err
}
