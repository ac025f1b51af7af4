package job

import (
	"encoding/binary"
	"iter"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
)

// Packed is many jobs, or parts of jobs, in one element, at about 20 bytes each. Beam's cost for an element
// is that of reading a hundred rows, and most jobs are smaller than that.
type Packed struct {
	// Data is a sequence of records: a job's key, the length of its body, and the body.
	Data []byte
	// Merged means that no job here has spans anywhere else, or more than one here, so that nothing is
	// left to merge.
	Merged bool
	// WithoutSubmit counts selected jobs that have no SUBMIT, and were left out since no more is asked of them.
	WithoutSubmit int64
}

func init() {
	beam.RegisterCoder(reflect.TypeFor[Packed](), encodePacked, decodePacked)
}

func encodePacked(p Packed) []byte {
	var b wire.Buffer
	b.Put(wire.Bool(p.Merged), p.WithoutSubmit)
	return append(b.Data, p.Data...)
}

func decodePacked(data []byte) (Packed, error) {
	b := wire.Buffer{Data: data}
	p := Packed{Merged: b.Next() != 0, WithoutSubmit: b.Next()}
	p.Data, b.Data = b.Data, nil
	return p, b.Err()
}

// Add packs a job.
func (p *Packed) Add(j *State) {
	// Most lengths take one byte, so the body is written in place after that. Room is made for a large job at once.
	const usualBytes, rangeBytes = 64, 12
	b := wire.Buffer{Data: roomFor(p.Data, usualBytes+rangeBytes*len(j.Tasks)+len(j.Rows))}
	b.Put(int64(j.ID), j.Group, 0)
	start := len(b.Data)
	j.Encode(&b)
	var length [binary.MaxVarintLen64]byte
	if n := binary.PutVarint(length[:], int64(len(b.Data)-start)); n == 1 {
		b.Data[start-1] = length[0]
	} else {
		b.Data = slices.Replace(b.Data, start-1, start, length[:n]...)
	}
	p.Data = b.Data
}

// Trimmed returns p without much spare capacity, which the direct runner would hold along with the element.
func (p Packed) Trimmed() Packed {
	if cap(p.Data)-len(p.Data) > len(p.Data)/4 {
		p.Data = slices.Clone(p.Data)
	}
	return p
}

// Record is one job of a [Packed], still packed.
type Record struct {
	Key
	body []byte
}

// Records yields the records, which share p's memory.
func (p Packed) Records(yield func(Record) bool) {
	for b := (wire.Buffer{Data: p.Data}); len(b.Data) > 0; {
		if !yield(Record{Key{datatypes.JobID(b.Next()), b.Next()}, b.NextBytes()}) {
			return
		}
	}
}

// All yields each record as a job, which is valid until the next.
func (p Packed) All() iter.Seq[*State] {
	return func(yield func(*State) bool) {
		var state State
		for r := range p.Records {
			state.Load(r.Key, r)
			if !yield(&state) {
				return
			}
		}
	}
}

// Load makes s the state of key that the records add up to, without normalizing it.
func (s *State) Load(key Key, records ...Record) {
	s.reset(key)
	const large = 4 << 20
	size := 0
	for _, r := range records {
		size += len(r.body)
	}
	if size > large && len(records) > 1 {
		s.reserve(records)
	}
	for _, r := range records {
		s.Decode(&wire.Buffer{Data: r.body})
	}
}

// reserve makes room for all that the records hold. To grow step by step, a job with millions of tasks would
// take several times its size.
func (s *State) reserve(records []Record) {
	var part State
	tasks, rows := 0, 0
	for _, r := range records {
		part.Load(r.Key, r)
		tasks += len(part.Tasks)
		rows += len(part.Rows)
	}
	s.Tasks, s.Rows = slices.Grow(s.Tasks, tasks), slices.Grow(s.Rows, rows)
}

// CutGroup splits the sorted records of a job after those of a group, if they start with it.
func CutGroup(records []Record, group int64) (first, rest []Record) {
	n := 0
	for n < len(records) && records[n].Group == group {
		n++
	}
	return records[:n], records[n:]
}

// shards is the number of keys in the join. It is enough to spread a cluster's work, and few enough that
// Beam's cost for each key is lost in the noise.
const shards = 256

// Packer packs parts of jobs by their key in the join. Its zero value is empty.
type Packer struct {
	// Merged is passed on to the elements.
	Merged bool
	shards [shards]Packed
	bytes  int
}

// Add packs a part of a job, and flushes if much is held.
func (p *Packer) Add(j *State, emit func(shard int64, p Packed)) {
	const maxBytes = 4 << 20
	shard := &p.shards[Mix(j.ID)>>32%shards]
	p.bytes -= len(shard.Data)
	shard.Add(j)
	p.bytes += len(shard.Data)
	if p.bytes >= maxBytes {
		p.Flush(emit)
	}
}

// Flush emits all that is held.
func (p *Packer) Flush(emit func(shard int64, p Packed)) {
	for shard, packed := range p.shards {
		if len(packed.Data) > 0 {
			emit(int64(shard), Packed{Data: packed.Data, Merged: p.Merged}.Trimmed())
		}
	}
	*p = Packer{Merged: p.Merged}
}

// Emit drains t into elements for the join. Complete means that t has seen all task events of its jobs.
func (t *Table) Emit(complete bool, emit func(shard int64, p Packed)) {
	merged, others := &Packer{Merged: true}, &Packer{}
	t.Drain(func(job *State) {
		if complete && len(job.Spans) <= 1 {
			merged.Add(job, emit)
		} else {
			others.Add(job, emit)
		}
	})
	merged.Flush(emit)
	others.Flush(emit)
}
