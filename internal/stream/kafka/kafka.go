// Package kafka is the streaming job's source for topics. It keeps the offsets in its restriction, so they
// are checkpointed with the state that the records went into. It joins no consumer group and commits nothing.
package kafka

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"example.com/jobstages/internal/spec"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/stream/broker"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/stream/watch"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&sourceFn{})
	beam.RegisterCoder(reflect.TypeFor[checkpoint](), encodeCheckpoint, decodeCheckpoint)
}

// Params says what to read. It is part of the graph, and so holds no secret.
type Params struct {
	// Params has the files of a table that has no topics.
	watch.Params
	// Topics is indexed by [spec.Table].
	Topics [2][]broker.Address
	// ConfigFile is the absolute path of the client's properties on every worker, or empty.
	ConfigFile string
}

// Read is [watch.Read] for a job of which one table, or both, comes from topics.
func Read(s beam.Scope, params Params) (batches, updates beam.PCollection) {
	s = s.Scope("kafka.Read")
	return beam.ParDo2(s, &sourceFn{Params: params}, beam.Impulse(s))
}

// Check refuses inputs that cannot be read now. It takes a few seconds at most, and creates no topic.
func (p Params) Check(ctx context.Context) error {
	addresses := slices.Concat(p.Topics[:]...)
	errs := make([]error, len(addresses))
	var checks sync.WaitGroup
	for i, a := range addresses {
		checks.Go(func() { errs[i] = p.checkTopic(ctx, a) })
	}
	checks.Wait()
	return cmp.Or(cmp.Or(errs...), p.Params.Check(ctx))
}

func (p Params) checkTopic(ctx context.Context, a broker.Address) error {
	b, err := connect(a, p.ConfigFile)
	if err != nil {
		return err
	}
	defer b.close()
	ctx, cancel := broker.WithTimeout(ctx, describeTimeout)
	defer cancel()
	v, err := b.describe(ctx)
	if err == nil && v.has(0) {
		// The right to see a topic is not the right to read it.
		_, err = b.fetch(ctx, v, map[int32]int64{0: v.partitions[0].committed})
	}
	if err == nil || kerr.IsRetriable(err) { // A partition that is between leaders can be waited for.
		return nil
	}
	return explain(a, err)
}

// checkpoint is all that the source must remember. Both arrays are indexed by [spec.Table].
type checkpoint struct {
	State  source.State          `json:"state"`
	Topics [2][]position         `json:"topics"`
	Files  [2]watch.Fingerprints `json:"files"`
}

var checkpointFormat = wire.Format{Name: "list of offsets read", Version: 1}

func encodeCheckpoint(saved checkpoint) ([]byte, error) {
	return wire.EncodeJSON(checkpointFormat, saved)
}

func decodeCheckpoint(data []byte) (checkpoint, error) {
	return wire.DecodeJSON[checkpoint](checkpointFormat, data)
}

type sourceFn struct {
	source.Watermarks
	Params Params

	clients  *clients
	decoders [2][]*decoder // as Params.Topics
	folders  [2]*watch.Feed
}

func (*sourceFn) CreateInitialRestriction([]byte) checkpoint { return checkpoint{} }

func (*sourceFn) SplitRestriction(_ []byte, saved checkpoint) []checkpoint {
	return []checkpoint{saved}
}

func (*sourceFn) RestrictionSize([]byte, checkpoint) float64 { return 1 }

func (*sourceFn) CreateTracker(saved checkpoint) *source.Tracker[checkpoint] {
	return source.NewTracker(saved)
}

func (*sourceFn) InitialWatermarkEstimatorState(beam.EventTime, checkpoint, []byte) int64 { return 0 }

func (fn *sourceFn) Setup(ctx context.Context) error {
	fn.clients = newClients(fn.Params.ConfigFile)
	for table, addresses := range fn.Params.Topics {
		for _, a := range addresses {
			options := fn.Params.Options(spec.Table(table))
			options.Input = a.String()
			records, err := input.NewRecords(options)
			if err != nil {
				return fn.Params.Output.Fail(ctx, fn.Params.Link, err)
			}
			fn.decoders[table] = append(fn.decoders[table], &decoder{options, records})
		}
	}
	return nil
}

func (fn *sourceFn) ProcessElement(ctx context.Context, watermark *sdf.ManualWatermarkEstimator, tracker *source.Tracker[checkpoint], _ []byte,
	emit func(beam.EventTime, string, dedup.Batch), update func(beam.EventTime, source.Update),
) (sdf.ProcessContinuation, error) {
	saved := tracker.Begin()
	next, err := fn.poll(ctx, &saved, source.Poll{Now: time.Now, Emit: emit, Update: update})
	if next == source.Stop {
		fn.Teardown() // A runner need not call it, and the process may go on.
	}
	if err != nil {
		return sdf.StopProcessing(), fn.Params.Output.Fail(ctx, fn.Params.Link, err)
	}
	watermark.UpdateWatermark(saved.State.Stamp().ToTime())
	return tracker.End(saved, next), nil
}

// poll gives a poll the feeds of both tables, and runs it.
func (fn *sourceFn) poll(ctx context.Context, saved *checkpoint, poll source.Poll) (source.Next, error) {
	poll.Params, poll.State = fn.Params.Params.Params, &saved.State
	for i, addresses := range fn.Params.Topics {
		table := spec.Table(i)
		saved.Topics[table] = resume(saved.Topics[table], addresses)
		if len(addresses) > 0 {
			poll.Feeds[table] = newFeed(table, saved.Topics[table], fn.clients, fn.decoders[table])
		} else {
			fn.folders[table] = watch.Resume(fn.folders[table], fn.Params.Params, table, saved.Files[table])
			poll.Feeds[table] = fn.folders[table]
		}
	}
	next, err := poll.Run(ctx)
	for table, folder := range fn.folders {
		if folder != nil {
			saved.Files[table] = folder.Fingerprints()
		}
	}
	return next, err
}

func (fn *sourceFn) Teardown() { fn.clients.close() }
