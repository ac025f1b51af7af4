package traceio

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/elements"
	"example.com/jobstages/internal/sdk/wire"
)

func init() {
	beam.RegisterDoFn(&foldDistinctFn{})
	register.Emitter2[int64, []byte]()
}

// Repeats are found in one partition of the records at a time, which is small enough for the processor's
// cache. On a cluster, Beam's shuffle brings a partition together. A single reader does that itself, in a
// [shelf], since the direct runner would hold all records in memory and use one core.
const (
	partitions  = 256
	bufferBytes = 32 << 10
)

// partitioner gathers records in a buffer for each partition. It is for one goroutine.
type partitioner struct {
	fields  *fields
	buffers [partitions][]byte
	// take is given each full buffer, and must not keep it.
	take func(partition int64, records []byte)
}

// add keeps some hours of a job together, since those fold well, and still spreads a large job.
func (p *partitioner) add(b *rows.Block, row int) {
	partition := job.Mix(b.Jobs[row]+datatypes.JobID(b.Times[row]>>34)<<40) >> 32 % partitions
	buffer := &p.buffers[partition]
	*buffer = p.fields.appendRecord(*buffer, b, row)
	if len(*buffer) >= bufferBytes {
		p.take(int64(partition), *buffer)
		*buffer = (*buffer)[:0]
	}
}

func (p *partitioner) flush() {
	for partition, records := range p.buffers {
		if len(records) > 0 {
			p.take(int64(partition), records)
		}
	}
	p.buffers = [partitions][]byte{}
}

// deduplicator folds one record of each event. It is for one goroutine.
type deduplicator struct {
	*taskFold
	// slots is a hash table of the records' offsets plus one. It and the block are buffers.
	slots []int
	block rows.Block
}

func (r reader) newDeduplicator() *deduplicator {
	f := r.newFold()
	return &deduplicator{taskFold: f, block: rows.Block{Values: make([]rows.Values, f.fields.latest.from)}}
}

// fold takes all records of a partition, and changes them. It calls between after each block.
func (d *deduplicator) fold(records []byte, between func()) {
	d.markRepeats(records)
	b := &d.block
	foldBlock := func() {
		for first, end := 0, 0; first < b.Len(); first = end {
			end = burstEnd(b, first)
			d.add(b, first, end)
		}
		b.Truncate(0)
		between()
	}
	b.Truncate(0)
	for r := record(records); len(r) > 0; r = r[r.size():] {
		if r.word()&repeatFlag != 0 {
			d.stats.Repeats += wire.Bool(r.eventType() == datatypes.Submit)
			continue
		}
		if isTrace := r.word()&traceFlag != 0; isTrace != b.Trace || b.Len() == rows.MaxRows {
			foldBlock()
			b.Trace = isTrace
		}
		d.fields.appendRow(b, r)
	}
	foldBlock()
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
		if old := record(records[d.slots[i]-1:]); d.fields.supersedes(r, old) {
			d.slots[i], repeat = offset+1, old
		}
		repeat.setWord(repeat.word() | repeatFlag)
	}
}

// isRepeat reports whether two records are of one event. Where a query groups by the input, each input is a log of its own.
func (d *deduplicator) isRepeat(r, old record) bool {
	b, input := &d.block, d.fields.input
	if same := r.sameEvent(old); !same || input.from == input.to {
		return same
	}
	b.Truncate(0)
	d.fields.appendRow(b, r)
	d.fields.appendRow(b, old)
	inputs := input.of(b)[0].Texts
	return bytes.Equal(inputs[0], inputs[1])
}

// foldDistinctFn folds the partitions that Beam has grouped.
type foldDistinctFn struct {
	Reader reader

	distinct *deduplicator
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *foldDistinctFn) StartBundle(func(int64, job.Packed), func(publish.Stats)) {
	fn.distinct = fn.Reader.newDeduplicator()
}

func (fn *foldDistinctFn) ProcessElement(_ int64, records func(*[]byte) bool, emit func(int64, job.Packed), _ func(publish.Stats)) {
	fn.distinct.fold(slices.Concat(slices.Collect(elements.Of(records))...), func() {
		if fn.distinct.table.Size() >= fn.Reader.SpillAt {
			fn.distinct.table.Emit(false, emit)
		}
	})
}

func (fn *foldDistinctFn) FinishBundle(emit func(int64, job.Packed), emitStats func(publish.Stats)) {
	fn.distinct.table.Emit(false, emit)
	emitStats(fn.distinct.stats)
}
