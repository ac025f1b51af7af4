// Package watch is the streaming job's source for files. It takes each file of the two tables once,
// when it has settled or as it grows, and the files that wait in the order of their times.
package watch

import (
	"bytes"
	"context"
	"slices"
	"time"

	"example.com/jobstages/internal/spec"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"

	"example.com/jobstages/internal/stream/journal"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&sourceFn{})
}

var tables = [...]spec.Table{spec.Tasks, spec.Jobs}

// Read yields the SUBMITs and the ending events that are not too late, in the form that
// stages.TrackRows takes. Each element has the watermark from before its poll as its timestamp, so
// nothing travels behind the watermark.
//
// It returns a PCollection<KV<string, dedup.Batch>> and a PCollection<source.Update>.
func Read(s beam.Scope, params source.Params) (batches, updates beam.PCollection) {
	s = s.Scope("watch.Read")
	return beam.ParDo2(s, &sourceFn{Params: params}, beam.Impulse(s))
}

type sourceFn struct {
	source.DoFn[checkpoint]
	Params source.Params

	feeds Feeds
}

func (fn *sourceFn) ProcessElement(ctx context.Context, watermark *sdf.ManualWatermarkEstimator, tracker *source.Tracker[checkpoint], _ []byte,
	emit func(beam.EventTime, string, dedup.Batch), update func(beam.EventTime, source.Update),
) (sdf.ProcessContinuation, error) {
	return journal.Source[checkpoint]{
		Poll:  source.Poll{Params: fn.Params, Now: time.Now, Emit: emit, Update: update, Watermark: watermark},
		State: func(c *checkpoint) *source.State { return &c.State },
		Work:  func(poll source.Poll, c *checkpoint) (source.Next, error) { return fn.feeds.Poll(ctx, poll, &c.Read) },
	}.Run(ctx, tracker)
}

// Feeds holds those of the tables that come from files. A DoFn keeps it from poll to poll.
type Feeds [2]*feed

// Poll runs a poll, with files for each table that has no feed yet. read is what a checkpoint keeps of them.
// An error also goes to the launcher and into the status.
func (feeds *Feeds) Poll(ctx context.Context, poll source.Poll, read *[2]Fingerprints) (source.Next, error) {
	next, err := feeds.poll(ctx, poll, read)
	return next, outbox.Folder(poll.Params.Spec.Output).Fail(ctx, poll.Params.Link, err)
}

func (feeds *Feeds) poll(ctx context.Context, poll source.Poll, read *[2]Fingerprints) (source.Next, error) {
	for _, table := range tables {
		if poll.Feeds[table] != nil {
			continue
		}
		// A runner may repeat a poll, or have another worker make one.
		saved := poll.State.Marks[table]
		if old := feeds[table]; old == nil || !bytes.Equal(old.fingerprints, read[table]) || !bytes.Equal(old.marks.encode(), saved) {
			marks, err := decodeMarks(saved)
			if err != nil {
				return source.Stop, err
			}
			feeds[table] = &feed{table: table, fingerprints: slices.Clip(read[table]), marks: marks}
		}
		feeds[table].params = poll.Params
		poll.Feeds[table] = feeds[table]
	}
	next, err := poll.Run(ctx)
	for table, f := range feeds {
		if f != nil {
			read[table], poll.State.Marks[table] = f.fingerprints, f.marks.encode()
		}
	}
	return next, err
}
