package dedup

import (
	"encoding/binary"
	"iter"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/sdk/wire"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[Batch](), encodeBatch, decodeBatch)
}

// Event is what must come out once. All three fields make up its identity.
type Event struct {
	// Micros is when it happened, in microseconds on the clock of the pipeline's watermark.
	Micros int64
	// Key is what it happened to, such as a device or an account.
	Key int64
	// ID is whatever else tells it from other events, and may carry the whole payload.
	ID []byte
}

// Batch is an immutable list of events, packed into a few bytes each. The zero value is empty.
type Batch struct {
	count int
	// For each event: Micros and Key as signed varints, each less the previous event's; the
	// length of ID as an unsigned varint; ID.
	data []byte
}

// Len returns the number of events.
func (b Batch) Len() int { return b.count }

// All yields the events in the order in which they were added, without allocating.
// Each ID points into the batch and must not be changed.
func (b Batch) All() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		var e Event
		for rest, ok := unpack(b.data, &e); ok && yield(e); {
			rest, ok = unpack(rest, &e)
		}
	}
}

// unpack turns e into the event after it. It reports false if data does not start with a whole event.
func unpack(data []byte, e *Event) (rest []byte, ok bool) {
	micros, n := binary.Varint(data)
	if n <= 0 {
		return nil, false
	}
	data = data[n:]
	key, n := binary.Varint(data)
	if n <= 0 {
		return nil, false
	}
	data = data[n:]
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data[n:])) {
		return nil, false
	}
	data = data[n:]
	*e = Event{Micros: e.Micros + micros, Key: e.Key + key, ID: data[:size:size]}
	return data[size:], true
}

// builder makes one Batch. Differences that overflow wrap around, and wrap back in unpack.
type builder struct {
	Batch
	micros, key int64
}

func (b *builder) add(e Event) {
	data := binary.AppendVarint(b.data, e.Micros-b.micros)
	data = binary.AppendVarint(data, e.Key-b.key)
	data = binary.AppendUvarint(data, uint64(len(e.ID)))
	b.data = append(data, e.ID...)
	b.micros, b.key = e.Micros, e.Key
	b.count++
}

var batchFormat = wire.Format{Name: "batch of events", Version: 1}

func encodeBatch(b Batch) []byte {
	return append(batchFormat.Encode(int64(b.count)), b.data...)
}

func decodeBatch(record []byte) (Batch, error) {
	var count int64
	data, err := batchFormat.Decode(record, &count)
	if err != nil {
		return Batch{}, err
	}
	found := 0
	var e Event
	for rest := data; len(rest) > 0; found++ {
		var ok bool
		if rest, ok = unpack(rest, &e); !ok {
			return Batch{}, batchFormat.Damaged()
		}
	}
	if int64(found) != count {
		return Batch{}, batchFormat.Damaged()
	}
	return Batch{count: found, data: data}, nil
}
