package dedup

import (
	"encoding/binary"
	"iter"
	"maps"
	"reflect"
	"slices"
	"time"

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
	// labels and minRange travel with the events, and are not stored with them.
	labels   map[int64]string
	minRange time.Duration
}

// WithLabels returns the batch with a text, such as a name, for each of its keys that has one. That costs
// less than to repeat the text in each ID. [Stream] and [Bounded] pass labels on, and do not compare them.
func (b Batch) WithLabels(labels map[int64]string) Batch {
	b.labels = nil
	if len(labels) == 0 {
		return b
	}
	b.labels = map[int64]string{}
	var previous int64
	for e := range b.All() {
		if e.Key != previous || len(b.labels) == 0 { // Events come in runs of one key.
			b.labels[e.Key] = labels[e.Key]
		}
		previous = e.Key
	}
	return b
}

// Label returns the label of a key, or "".
func (b Batch) Label(key int64) string { return b.labels[key] }

// WithRange returns a batch whose bucket [Stream] remembers for at least this range, for a source that
// learns from its input how late a copy may come.
func (b Batch) WithRange(minRange time.Duration) Batch {
	b.minRange = minRange
	return b
}

// Len returns the number of events.
func (b Batch) Len() int { return b.count }

// Size returns the bytes that the events take.
func (b Batch) Size() int { return len(b.data) }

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

var batchFormat = wire.Format{Name: "batch of events", Version: 2}

func encodeBatch(b Batch) []byte {
	w := wire.Buffer{Data: batchFormat.Encode(int64(b.count), int64(b.minRange), int64(len(b.labels)))}
	for _, key := range slices.Sorted(maps.Keys(b.labels)) {
		w.Put(key)
		w.PutText(b.labels[key])
	}
	return append(w.Data, b.data...)
}

func decodeBatch(record []byte) (b Batch, err error) {
	err = batchFormat.Read(record, func(version byte, r *wire.Buffer) {
		b.count = r.Len()
		if version > 1 {
			b.minRange, b.labels = time.Duration(r.Next()), nextLabels(r)
		}
		b.data, r.Data = r.Data, nil
		if countEvents(b.data) != b.count {
			r.Fail()
		}
	})
	return b, err
}

func nextLabels(r *wire.Buffer) map[int64]string {
	n := r.Len()
	if n == 0 {
		return nil
	}
	labels := make(map[int64]string, n)
	for range n {
		key := r.Next()
		labels[key] = r.NextText()
	}
	return labels
}

// countEvents returns -1 if data does not end with a whole event.
func countEvents(data []byte) (count int) {
	var e Event
	for ; len(data) > 0; count++ {
		rest, ok := unpack(data, &e)
		if !ok {
			return -1
		}
		data = rest
	}
	return count
}
