package job

import (
	"cmp"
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
	// Shard and Labels are for an output in parts, where each shard brings its own texts to its writer.
	Shard  int64
	Labels []Label
}

// Label is a job's name or, if its key has a group, that group's entry in [Groups].
type Label struct {
	Key
	Text string
}

func init() {
	beam.RegisterCoder(reflect.TypeFor[Packed](), encodePacked, decodePacked)
}

func encodePacked(p Packed) []byte {
	var b wire.Buffer
	b.Put(wire.Bool(p.Merged), p.WithoutSubmit, p.Shard, int64(len(p.Labels)))
	for _, l := range p.Labels {
		b.Put(int64(l.ID), l.Group)
		b.PutText(l.Text)
	}
	return append(b.Data, p.Data...)
}

func decodePacked(data []byte) (Packed, error) {
	b := wire.Buffer{Data: data}
	p := Packed{Merged: b.Next() != 0, WithoutSubmit: b.Next(), Shard: b.Next()}
	for range b.Len() {
		p.Labels = append(p.Labels, Label{Key{datatypes.JobID(b.Next()), b.Next()}, b.NextText()})
	}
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

// Shards is the number of keys in the join. Zero means [UsualShards].
type Shards int

// UsualShards are enough to spread a small cluster's work, and few enough that Beam's cost for each is lost in the noise.
const UsualShards Shards = 256

// Of returns a job's key.
func (n Shards) Of(id datatypes.JobID) int64 {
	return int64(uint32(Mix(id)>>32) % uint32(cmp.Or(n, UsualShards)))
}

// Packer packs parts of jobs by their key in the join. Its zero value is empty.
type Packer struct {
	Shards Shards
	// Merged is passed on to the elements.
	Merged bool
	held   []Packed
	bytes  int
}

// Add packs a part of a job, and flushes if much is held.
func (p *Packer) Add(j *State, emit func(shard int64, p Packed)) {
	shard := p.shardOf(j.ID)
	p.bytes -= len(shard.Data)
	shard.Add(j)
	p.grow(len(shard.Data), emit)
}

// AddLabel is [Packer.Add] for a label.
func (p *Packer) AddLabel(l Label, emit func(shard int64, p Packed)) {
	const keyBytes = 32
	shard := p.shardOf(l.ID)
	shard.Labels = append(shard.Labels, l)
	p.grow(keyBytes+len(l.Text), emit)
}

func (p *Packer) shardOf(id datatypes.JobID) *Packed {
	if p.held == nil {
		p.held = make([]Packed, cmp.Or(p.Shards, UsualShards))
	}
	return &p.held[p.Shards.Of(id)]
}

func (p *Packer) grow(bytes int, emit func(shard int64, p Packed)) {
	const maxBytes = 4 << 20
	if p.bytes += bytes; p.bytes >= maxBytes {
		p.Flush(emit)
	}
}

// Flush emits all that is held.
func (p *Packer) Flush(emit func(shard int64, p Packed)) {
	for shard, packed := range p.held {
		if len(packed.Data)+len(packed.Labels) > 0 {
			packed.Merged = p.Merged
			emit(int64(shard), packed.Trimmed())
		}
	}
	clear(p.held)
	p.bytes = 0
}

// Emit drains t into elements for the join. Complete means that t has seen all task events of its jobs.
func (t *Table) Emit(shards Shards, complete bool, emit func(shard int64, p Packed)) {
	merged, others := &Packer{Shards: shards, Merged: true}, &Packer{Shards: shards}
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
