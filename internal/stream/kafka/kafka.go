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

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/stream/watch"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&sourceFn{})
	beam.RegisterCoder(reflect.TypeFor[ledger](), encodeLedger, decodeLedger)
}

// Params says what to read. It is part of the graph, and so holds no secret.
type Params struct {
	// Params has the files of a table that has no topics.
	watch.Params
	// Topics is indexed by [input.Table].
	Topics [2][]Address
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

func (p Params) checkTopic(ctx context.Context, a Address) error {
	b, err := connect(a, p.ConfigFile)
	if err != nil {
		return err
	}
	defer b.close()
	ctx, cancel := withLimit(ctx, lookTimeout)
	defer cancel()
	v, err := b.look(ctx)
	if err == nil && v.has(0) {
		// The right to see a topic is not the right to read it.
		_, err = b.fetch(ctx, v, map[int32]int64{0: v.partitions[0].committed})
	}
	if err == nil || kerr.IsRetriable(err) { // A partition that is between leaders can be waited for.
		return nil
	}
	return explain(a, err)
}

// ledger is all that the source must remember. Both arrays are indexed by [input.Table].
type ledger struct {
	State  source.State          `json:"state"`
	Topics [2][]position         `json:"topics"`
	Files  [2]watch.Fingerprints `json:"files"`
}

var ledgerFormat = wire.Format{Name: "list of offsets read", Version: 1}

func encodeLedger(l ledger) ([]byte, error) { return wire.EncodeJSON(ledgerFormat, l) }

func decodeLedger(data []byte) (ledger, error) { return wire.DecodeJSON[ledger](ledgerFormat, data) }

type sourceFn struct {
	source.Watermarks
	Params Params

	clients  *clients
	decoders [2]*input.Records
	folders  [2]*watch.Feed
}

func (*sourceFn) CreateInitialRestriction([]byte) ledger { return ledger{} }

func (*sourceFn) SplitRestriction(_ []byte, l ledger) []ledger { return []ledger{l} }

func (*sourceFn) RestrictionSize([]byte, ledger) float64 { return 1 }

func (*sourceFn) CreateTracker(l ledger) *source.Tracker[ledger] { return source.NewTracker(l) }

func (*sourceFn) InitialWatermarkEstimatorState(beam.EventTime, ledger, []byte) int64 { return 0 }

func (fn *sourceFn) Setup() (err error) {
	fn.clients = newClients(fn.Params.ConfigFile)
	for table := range fn.decoders {
		if fn.decoders[table], err = input.NewRecords(fn.Params.Options(input.Table(table))); err != nil {
			return fault.Mark(err)
		}
	}
	return nil
}

func (fn *sourceFn) ProcessElement(ctx context.Context, watermark *sdf.ManualWatermarkEstimator, tracker *source.Tracker[ledger], _ []byte,
	emit func(beam.EventTime, string, dedup.Batch), update func(beam.EventTime, source.Update),
) (sdf.ProcessContinuation, error) {
	l := tracker.Begin()
	next, err := fn.take(ctx, &l, source.Poll{Now: time.Now, Emit: emit, Update: update})
	if next == source.Stop {
		fn.Teardown() // A runner need not call it, and the process may go on.
	}
	if err != nil {
		return sdf.StopProcessing(), fault.Mark(err)
	}
	watermark.UpdateWatermark(l.State.Stamp().ToTime())
	return tracker.End(l, next), nil
}

// take completes a turn with the feeds of both tables, and takes it.
func (fn *sourceFn) take(ctx context.Context, l *ledger, turn source.Poll) (source.Next, error) {
	turn.Params, turn.State = fn.Params.Params.Params, &l.State
	for i, addresses := range fn.Params.Topics {
		table := input.Table(i)
		if l.Topics[table] = resume(l.Topics[table], addresses); len(addresses) > 0 {
			turn.Feeds[table] = newFeed(table, l.Topics[table], fn.clients, fn.decoders[table])
		} else {
			fn.folders[table] = watch.Resume(fn.folders[table], fn.Params.Params, table, l.Files[table])
			turn.Feeds[table] = fn.folders[table]
		}
	}
	next, err := turn.Run(ctx)
	for table, folder := range fn.folders {
		if folder != nil {
			l.Files[table] = folder.Fingerprints()
		}
	}
	return next, err
}

func (fn *sourceFn) Teardown() { fn.clients.close() }
