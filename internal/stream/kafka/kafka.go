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
	"example.com/jobstages/internal/stream/journal"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/stream/watch"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&sourceFn{})
	beam.RegisterCoder(reflect.TypeFor[checkpoint](), encodeCheckpoint, decodeCheckpoint)
}

// Read is [watch.Read] for a job of which one table, or both, comes from topics.
func Read(s beam.Scope, params source.Params) (batches, updates beam.PCollection) {
	s = s.Scope("kafka.Read")
	return beam.ParDo2(s, &sourceFn{Params: params}, beam.Impulse(s))
}

// Check refuses topics that cannot be read now. It takes a few seconds at most, and creates no topic.
func Check(ctx context.Context, p source.Params) error {
	addresses := slices.Concat(p.Spec.Topics[:]...)
	errs := make([]error, len(addresses))
	var checks sync.WaitGroup
	for i, a := range addresses {
		checks.Go(func() { errs[i] = checkTopic(ctx, a, p.Spec.Stream.KafkaConfig) })
	}
	checks.Wait()
	return cmp.Or(errs...)
}

func checkTopic(ctx context.Context, a spec.Topic, configFile string) error {
	b, err := connect(a, configFile)
	if err != nil {
		return err
	}
	defer b.Close()
	ctx, cancel := broker.WithTimeout(ctx, describeTimeout)
	defer cancel()
	v, err := b.describe(ctx)
	if err == nil && v.has(0) {
		// The right to see a topic is not the right to read it.
		_, err = b.fetch(ctx, v, map[int32]int64{0: v.partitions[0].committed})
	}
	if err != nil && !kerr.IsRetriable(err) { // A partition that is between leaders can be waited for.
		return explain(a, err)
	}
	_, err = refuseCompacted(ctx, a, b, configFile) // The source warns of a policy that is unknown.
	return err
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
	source.DoFn[checkpoint]
	Params source.Params

	feeds []*feed
	files watch.Feeds
}

func (fn *sourceFn) Setup(ctx context.Context) error {
	for table, addresses := range fn.Params.Spec.Topics {
		f := &feed{table: spec.Table(table), connect: connect}
		for _, a := range addresses {
			options := fn.Params.Options(f.table)
			options.Input = a.String()
			decoder, err := input.NewRecords(options)
			if err != nil {
				return outbox.Folder(fn.Params.Spec.Output).Fail(ctx, fn.Params.Link, err)
			}
			f.topics = append(f.topics, &topic{decoder: decoder})
		}
		fn.feeds = append(fn.feeds, f)
	}
	return nil
}

func (fn *sourceFn) ProcessElement(ctx context.Context, watermark *sdf.ManualWatermarkEstimator, tracker *source.Tracker[checkpoint], _ []byte,
	emit func(beam.EventTime, string, dedup.Batch), update func(beam.EventTime, source.Update),
) (sdf.ProcessContinuation, error) {
	return journal.Source[checkpoint]{
		Poll:  source.Poll{Params: fn.Params, Now: time.Now, Emit: emit, Update: update, Watermark: watermark},
		State: func(saved *checkpoint) *source.State { return &saved.State },
		Work:  func(poll source.Poll, saved *checkpoint) (source.Next, error) { return fn.poll(ctx, saved, poll) },
	}.Run(ctx, tracker)
}

// poll gives a poll the feeds of the tables that come from topics, and runs it.
func (fn *sourceFn) poll(ctx context.Context, saved *checkpoint, poll source.Poll) (source.Next, error) {
	poll.Params, poll.State = fn.Params, &saved.State
	for table, f := range fn.feeds {
		saved.Topics[table] = resume(saved.Topics[table], fn.Params.Spec.Topics[table])
		for i, topic := range f.topics {
			topic.position = &saved.Topics[table][i]
			poll.Feeds[table] = f
		}
	}
	next, err := fn.files.Poll(ctx, poll, &saved.Files)
	if next == source.Stop {
		fn.Teardown() // A runner need not call it, and the process may go on.
	}
	return next, err
}

func (fn *sourceFn) Teardown() {
	for _, f := range fn.feeds {
		for _, topic := range f.topics {
			topic.disconnect()
		}
	}
}
