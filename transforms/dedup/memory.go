package dedup

import (
	"iter"
	"maps"
	"math"
	"slices"
)

// Memory does what [Stream] does, in one process and outside the graph, for a source that stores its own
// events. It keeps events with Micros 0 for ever. The zero value is empty.
type Memory struct {
	// Split is as in [Params].
	Split Split

	buckets map[string]*heldBucket
	bytes   int
}

type heldBucket struct {
	batches []heldBatch
	// latest is the time of the latest event, or the greatest time if one has none.
	latest int64
}

// heldBatch has the range of its times, since new events mostly lie after all the old ones.
type heldBatch struct {
	Batch
	first, last int64
}

func hold(b Batch) heldBatch {
	h := heldBatch{Batch: Batch{count: b.count, data: b.data}, first: math.MaxInt64, last: math.MinInt64}
	for e := range b.All() {
		h.first, h.last = min(h.first, e.Micros), max(h.last, e.Micros)
	}
	return h
}

// Filter returns those of a batch's events that are new to its bucket, and remembers them.
func (m *Memory) Filter(bucket string, b Batch) Batch {
	seen, incoming := newSet(b.Len(), m.Split), hold(b)
	if held := m.buckets[bucket]; held != nil {
		for _, old := range held.batches {
			if old.first > incoming.last || old.last < incoming.first {
				continue
			}
			for e := range old.All() {
				if e.Micros >= incoming.first && e.Micros <= incoming.last {
					seen.add(e)
				}
			}
		}
	}
	fresh := seen.filter(b)
	if len(fresh.data) < cap(fresh.data)/2 {
		fresh.data = slices.Clone(fresh.data)
	}
	m.Add(bucket, fresh)
	return fresh
}

// smallBatchBytes is the size below which batches are joined. A live log makes one for each row.
const smallBatchBytes = 2 << 10

// Add remembers events that are known to be new.
func (m *Memory) Add(bucket string, b Batch) {
	if b.Len() == 0 {
		return
	}
	if m.buckets == nil {
		m.buckets = map[string]*heldBucket{}
	}
	held := m.buckets[bucket]
	if held == nil {
		held = &heldBucket{latest: math.MinInt64}
		m.buckets[bucket] = held
	}
	if last := len(held.batches) - 1; last >= 0 && held.batches[last].Size()+b.Size() < smallBatchBytes {
		m.bytes -= held.batches[last].Size()
		b, held.batches = join(held.batches[last].Batch, b), held.batches[:last]
	}
	added := hold(b)
	held.batches, held.latest = append(held.batches, added), max(held.latest, added.last)
	if added.first <= 0 && added.last >= 0 {
		held.latest = math.MaxInt64
	}
	m.bytes += b.Size()
}

func join(batches ...Batch) Batch {
	var joined builder
	for _, b := range batches {
		for e := range b.All() {
			joined.add(e)
		}
	}
	return joined.Batch
}

// Forget drops the buckets whose events all lie before a time.
func (m *Memory) Forget(micros int64) {
	for bucket, held := range m.buckets {
		if held.latest >= micros {
			continue
		}
		for _, b := range held.batches {
			m.bytes -= b.Size()
		}
		delete(m.buckets, bucket)
	}
}

// Size returns the number of buckets, and the bytes that their events take.
func (m *Memory) Size() (buckets, bytes int) { return len(m.buckets), m.bytes }

// All yields the events by bucket, without their labels.
func (m *Memory) All() iter.Seq2[string, Batch] {
	return func(yield func(string, Batch) bool) {
		for _, bucket := range slices.Sorted(maps.Keys(m.buckets)) {
			for _, b := range m.buckets[bucket].batches {
				if !yield(bucket, b.Batch) {
					return
				}
			}
		}
	}
}

// MarshalBinary returns the batch in the form that checkpoints hold, which later releases read.
func (b Batch) MarshalBinary() ([]byte, error) { return encodeBatch(b), nil }

// UnmarshalBinary reads what [Batch.MarshalBinary] wrote.
func (b *Batch) UnmarshalBinary(data []byte) (err error) {
	*b, err = decodeBatch(slices.Clone(data))
	return err
}
