package dedup

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/reflectx"

	"example.com/jobstages/internal/sdk/collection"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/sdk/stateful"
)

func init() {
	beam.RegisterDoFn(&streamFn{})
}

// Params configures [Stream].
type Params struct {
	// Range is how far the watermark must be past an event before the event may be forgotten.
	// A copy that comes later than that may pass as new, so the source should turn it away.
	Range time.Duration
	// KeepUndated remembers events with Micros 0 for ever, for inputs where 0 means "unknown".
	KeepUndated bool
	// Split, if set, says which part of an ID identifies its event.
	Split Split `json:"-"`
}

func (p Params) check() error {
	if p.Range < 0 {
		return fmt.Errorf("dedup: the range is %v, and must not be negative", p.Range)
	}
	return nil
}

// Report says what a batch or a timer did to a bucket.
type Report struct {
	Bucket string
	// Repeats is the number of events that were dropped.
	Repeats int64
	// Bytes is the size of the packed events that the bucket now holds: 0 once it is cleared.
	Bytes int64
}

// Stream passes on each event at once, unless it was seen within the range.
//
// A bucket's state is a bag of batches. It is loaded when a batch for it arrives, only new events
// are appended, and a timer clears it, so an incremental checkpoint holds just what is new.
//
// The input must be in the global window, with no element's timestamp behind the watermark; the
// times of the events inside may be. On Prism, pass --experiments=prism_disable_sdf_split. On the
// direct runner, which has no state, the run fails with an error that says so.
//
// It takes a PCollection<KV<string, Batch>> from a [Packer], and returns a PCollection<Batch>
// and a PCollection<Report>, which the caller may ignore.
func Stream(s beam.Scope, params Params, batches beam.PCollection) (fresh, reports beam.PCollection, err error) {
	if err := params.check(); err != nil {
		return fresh, reports, err
	}
	if err := collection.Global(batches); err != nil {
		return fresh, reports, fmt.Errorf("dedup: the input %w", err)
	}
	outputs, err := beam.TryParDo(s.Scope("dedup.Stream"), newStreamFn(params), batches)
	if err != nil {
		return fresh, reports, fmt.Errorf("dedup: %w", err)
	}
	return outputs[0], outputs[1], nil
}

type streamFn struct {
	Params Params
	// SplitName takes the Split to the workers.
	SplitName string `json:",omitempty"`
	Seen      state.Bag[Batch]
	Expiry    timers.EventTime
}

func newStreamFn(params Params) *streamFn {
	fn := &streamFn{Params: params, Seen: state.MakeBagState[Batch]("seen"), Expiry: timers.InEventTime("expiry")}
	if params.Split != nil {
		fn.SplitName = reflectx.FunctionName(params.Split)
	}
	return fn
}

func (fn *streamFn) Setup(ctx context.Context) error {
	if fn.SplitName != "" {
		split, err := runtime.ResolveFunction(fn.SplitName, reflect.TypeFor[Split]())
		if err != nil {
			return fmt.Errorf("dedup: %w", err)
		}
		fn.Params.Split, _ = split.(Split)
	}
	return stateful.Check(ctx, "dedup.Stream")
}

func (fn *streamFn) ProcessElement(ctx context.Context, now beam.EventTime, sp state.Provider, tp timers.Provider,
	bucket string, batch Batch, emit func(Batch), report func(Report),
) error {
	if batch.Len() == 0 {
		return nil
	}
	seen, size, err := fn.load(sp)
	if err != nil {
		return err
	}
	fresh := seen.filter(batch)
	count(ctx, batch.Len(), fresh.Len())
	if fresh.Len() > 0 {
		if err := fn.remember(sp, tp, now, seen, fresh); err != nil {
			return err
		}
		emit(fresh)
	}
	report(Report{Bucket: bucket, Repeats: int64(batch.Len() - fresh.Len()), Bytes: int64(size + len(fresh.data))})
	return nil
}

// load returns the bucket's events, and their packed size.
func (fn *streamFn) load(sp state.Provider) (seen *set, size int, err error) {
	stored, _, err := fn.Seen.Read(sp)
	events := 0
	for _, b := range stored {
		events += b.Len()
		size += len(b.data)
	}
	seen = newSet(events, fn.Params.Split)
	for _, b := range stored {
		for e := range b.All() {
			seen.add(e)
		}
	}
	return seen, size, err
}

// remember stores the fresh events, which seen holds by now.
func (fn *streamFn) remember(sp state.Provider, tp timers.Provider, now beam.EventTime, seen *set, fresh Batch) error {
	// A timer behind the element's timestamp would lie behind the watermark. Past the horizon, where a
	// GroupByKey puts its output, the state ends with the input and needs none.
	if now <= eventtime.Horizon {
		fn.Expiry.Set(tp, max(fn.expiry(seen, fresh.minRange), now).ToTime())
	}
	return fn.Seen.Add(sp, Batch{count: fresh.count, data: fresh.data})
}

// expiry returns the watermark at which all the events are out of range.
func (fn *streamFn) expiry(seen *set, minRange time.Duration) beam.EventTime {
	latest := int64(math.MinInt64)
	for e := range seen.events {
		if e.micros == 0 && fn.Params.KeepUndated {
			return eventtime.Horizon
		}
		latest = max(latest, e.micros)
	}
	return eventtime.After(eventtime.FromMicros(latest), max(fn.Params.Range, minRange))
}

func (fn *streamFn) OnTimer(sp state.Provider, _ timers.Provider, bucket string, _ timers.Context, _ func(Batch), report func(Report)) error {
	report(Report{Bucket: bucket})
	return fn.Seen.Clear(sp)
}
