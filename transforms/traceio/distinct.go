package traceio

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/elements"
	"example.com/jobstages/internal/spill"
)

func init() {
	beam.RegisterDoFn(&foldDistinctFn{})
	register.Emitter2[int64, []byte]()
}

// Repeats are found in one partition of the records at a time, which is small enough for the processor's
// cache. On a cluster, Beam's shuffle brings a partition together. A single reader does that itself, in a
// [shelf], since the direct runner would hold all records in memory and use one core.
const (
	partitions = 256
	blockBytes = 32 << 10
)

// partitioner gathers records into blocks, each of one partition. It is for one goroutine.
type partitioner struct {
	blocks [partitions][]byte
	// take is given each full block, and must not keep it.
	take func(partition int64, block []byte)
}

// add keeps some hours of a job together, since those fold well, and still spreads a large job.
func (p *partitioner) add(r *input.Row, flags uint32, values []input.Value) {
	partition := job.Mix(r.Job+datatypes.JobID(r.Time>>34)<<40) >> 32 % partitions
	block := &p.blocks[partition]
	*block = appendRecord(*block, r, flags, values)
	if len(*block) >= blockBytes {
		p.take(int64(partition), *block)
		*block = (*block)[:0]
	}
}

func (p *partitioner) flush() {
	for partition, block := range p.blocks {
		if len(block) > 0 {
			p.take(int64(partition), block)
		}
	}
	p.blocks = [partitions][]byte{}
}

// shelf keeps the blocks of all partitions, on disk if they are many.
type shelf struct {
	mu     sync.Mutex
	data   spill.Buffer
	blocks [partitions][]struct{ offset, size int64 }
	err    error
}

func (s *shelf) put(partition int64, block []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.blocks[partition] = append(s.blocks[partition], struct{ offset, size int64 }{s.data.Size(), int64(len(block))})
		_, s.err = s.data.Write(block)
	}
}

// appendPartition appends the records of a partition, once all are on the shelf.
func (s *shelf) appendPartition(records []byte, partition int) ([]byte, error) {
	var size int64
	for _, block := range s.blocks[partition] {
		size += block.size
	}
	records = slices.Grow(records, int(size))
	for _, block := range s.blocks[partition] {
		start := len(records)
		records = records[:start+int(block.size)]
		if _, err := s.data.ReadAt(records[start:], block.offset); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// deduplicator folds one record of each event. It is for one goroutine.
type deduplicator struct {
	*folder
	// slots is a hash table of the records' offsets plus one. It and the values are buffers.
	slots         []int
	values, other []input.Value
}

// fold takes all records of a partition, and changes them. It calls handOn when the table has reached spillAt.
func (d *deduplicator) fold(records []byte, spillAt int, handOn func()) {
	d.markRepeats(records)
	for r := record(records); len(r) > 0; r = r[r.size():] {
		switch row, word := r.row(), r.word(); {
		case word&repeatFlag != 0 && row.Type == datatypes.Submit:
			d.stats.Repeats++
		case word&repeatFlag != 0:
		case word&passesFlag == 0:
			d.stats.Filtered++
		default:
			d.values = r.appendValues(d.values[:0])
			d.add(&row, d.values, word&measuredFlag != 0)
		}
		if d.table.Size() >= spillAt {
			handOn()
		}
	}
}

func (d *deduplicator) markRepeats(records []byte) {
	width := bits.Len(uint(len(records) / headerBytes * 3 / 2))
	d.slots = append(d.slots[:0], make([]int, 1<<width)...)
	for offset := 0; offset < len(records); offset += record(records[offset:]).size() {
		r := record(records[offset:])
		i := int(r.hash() >> (64 - width))
		for d.slots[i] != 0 && !d.isRepeat(r, records[d.slots[i]-1:]) {
			i = (i + 1) & (len(d.slots) - 1)
		}
		if d.slots[i] == 0 {
			d.slots[i] = offset + 1
			continue
		}
		repeat := r
		if old := record(records[d.slots[i]-1:]); d.supersedes(r, old) {
			d.slots[i], repeat = offset+1, old
		}
		repeat.setWord(repeat.word() | repeatFlag)
	}
}

// isRepeat reports whether two records are of one event. If they are, it leaves their values in d.
// Where a query groups by the input, each input is a log of its own.
func (d *deduplicator) isRepeat(r, old record) bool {
	if !r.sameEvent(old) {
		return false
	}
	d.values, d.other = r.appendValues(d.values[:0]), old.appendValues(d.other[:0])
	return slices.EqualFunc(d.columns.input.of(d.values), d.columns.input.of(d.other), func(a, b input.Value) bool { return bytes.Equal(a.Text, b.Text) })
}

// supersedes prefers the record with the latest end, and then the latest start. Where those are the same,
// the records' own bytes decide, so that their order never does.
func (d *deduplicator) supersedes(r, old record) bool {
	time := func(v input.Value) int64 {
		if !v.Present {
			return math.MinInt64
		}
		return v.Number.Digits
	}
	later := slices.CompareFunc(d.columns.latest.of(d.values), d.columns.latest.of(d.other), func(a, b input.Value) int { return cmp.Compare(time(a), time(b)) })
	return cmp.Or(later, cmp.Compare(r.word()&passesFlag, old.word()&passesFlag), bytes.Compare(r[headerBytes:r.size()], old[headerBytes:old.size()])) > 0
}

// foldDistinctFn folds the partitions that Beam has grouped.
type foldDistinctFn struct {
	Reader reader

	distinct *deduplicator
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *foldDistinctFn) StartBundle(func(int64, job.Packed), func(publish.Stats)) {
	fn.distinct = &deduplicator{folder: fn.Reader.newFolder()}
}

func (fn *foldDistinctFn) ProcessElement(_ int64, blocks func(*[]byte) bool, emit func(int64, job.Packed), _ func(publish.Stats)) {
	fn.distinct.fold(slices.Concat(slices.Collect(elements.Of(blocks))...), fn.Reader.SpillAt, func() { fn.distinct.table.Emit(false, emit) })
}

func (fn *foldDistinctFn) FinishBundle(emit func(int64, job.Packed), emitStats func(publish.Stats)) {
	fn.distinct.table.Emit(false, emit)
	emitStats(fn.distinct.finish())
}
