package dedup

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/internal/sdk/stateful"
	"example.com/jobstages/internal/sdk/wire"
)

func init() {
	beam.RegisterDoFn(&wrapFn{})
	beam.RegisterDoFn(&withinFn{})
	register.Emitter3[beam.EventTime, string, Batch]()
	register.Emitter2[beam.EventTime, beam.T]()
}

// DistinctWithin is [Distinct] for a stream. It passes on each element at once, with its own timestamp,
// unless one with the same ID and time came before. It remembers an element until the watermark is past
// the element's time by the given length; a copy that comes later than that may pass as new. The state
// holds only IDs and times.
//
// It needs a runner with state, as [Stream] does. It takes a PCollection<T> in the global window, and
// returns a PCollection<T>.
func DistinctWithin[T any](s beam.Scope, length time.Duration, identify Identify[T], col beam.PCollection) (beam.PCollection, error) {
	params := Params{Range: length}
	fn, err := identify.encode(col)
	if err := cmp.Or(err, params.check()); err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("dedup.DistinctWithin")
	element, memory := beam.EncodedType{T: col.Type().Type()}, newStreamFn(params)
	envelopes := beam.ParDo(s, &wrapFn{Identify: fn, Element: element}, col)
	return beam.ParDo(s, &withinFn{Params: params, Seen: memory.Seen, Expiry: memory.Expiry, Element: element}, envelopes,
		beam.TypeDefinition{Var: beam.TType, T: element.T}), nil
}

// withinBuckets is part of the stored format. A live stream loads a bucket for every few elements, so
// its period is short.
var withinBuckets = ByShard(16, time.Minute)

// envelopeFormat is that of an event's ID on its way to withinFn: the element's timestamp and the length
// of the real ID, then that ID, then the element.
var envelopeFormat = wire.Format{Name: "element with its identity", Version: 1}

// wrapFn packs a bundle's elements, since each element of a stateful step costs round trips to the runner.
type wrapFn struct {
	Identify beam.EncodedFunc
	Element  beam.EncodedType

	encoder  beam.ElementEncoder
	packer   *Packer
	earliest beam.EventTime // of the elements in the packer, and so not behind the watermark
}

func (fn *wrapFn) Setup() { fn.encoder = beam.NewElementEncoder(fn.Element.T) }

func (fn *wrapFn) StartBundle(func(beam.EventTime, string, Batch)) {
	fn.packer = NewPacker(withinBuckets)
}

func (fn *wrapFn) ProcessElement(at beam.EventTime, element beam.T, emit func(beam.EventTime, string, Batch)) error {
	e := eventOf(fn.Identify, element)
	envelope := bytes.NewBuffer(append(envelopeFormat.Encode(at.Milliseconds(), int64(len(e.ID))), e.ID...))
	if err := fn.encoder.Encode(element, envelope); err != nil {
		return err
	}
	if fn.packer.Size() == 0 || at < fn.earliest {
		fn.earliest = at
	}
	e.ID = envelope.Bytes()
	fn.packer.Add(e)
	if fn.packer.Size() >= 16*maxBatchBytes {
		fn.FinishBundle(emit)
	}
	return nil
}

func (fn *wrapFn) FinishBundle(emit func(beam.EventTime, string, Batch)) {
	fn.packer.Flush(func(bucket string, b Batch) { emit(fn.earliest, bucket, b) })
}

// withinFn has the fields of streamFn, whose state it keeps. Beam would not find them if they were embedded.
type withinFn struct {
	Params  Params
	Seen    state.Bag[Batch]
	Expiry  timers.EventTime
	Element beam.EncodedType

	decoder beam.ElementDecoder
}

func (fn *withinFn) Setup(ctx context.Context) error {
	fn.decoder = beam.NewElementDecoder(fn.Element.T)
	return stateful.Check(ctx, "dedup.DistinctWithin")
}

func (fn *withinFn) ProcessElement(ctx context.Context, now beam.EventTime, sp state.Provider, tp timers.Provider,
	_ string, envelopes Batch, emit func(beam.EventTime, beam.T),
) error {
	memory := streamFn{Params: fn.Params, Seen: fn.Seen, Expiry: fn.Expiry}
	seen, _, err := memory.load(sp)
	if err != nil {
		return err
	}
	var fresh builder
	for e := range envelopes.All() {
		var at, idLength int64
		rest, err := envelopeFormat.Decode(e.ID, &at, &idLength)
		if err != nil {
			return err
		}
		e.ID = rest[:idLength]
		if !seen.add(e) {
			continue
		}
		element, err := fn.decoder.Decode(bytes.NewReader(rest[idLength:]))
		if err != nil {
			return err
		}
		fresh.add(e)
		emit(beam.EventTime(at), element)
	}
	count(ctx, envelopes.Len(), fresh.Len())
	if fresh.Len() == 0 {
		return nil
	}
	return memory.remember(sp, tp, now, seen, fresh.Batch)
}

func (fn *withinFn) OnTimer(sp state.Provider, _ timers.Provider, _ string, _ timers.Context, _ func(beam.EventTime, beam.T)) error {
	return fn.Seen.Clear(sp)
}
