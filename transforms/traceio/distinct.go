package traceio

import (
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/internal/input/distinct"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/elements"
)

func init() {
	beam.RegisterDoFn(&foldDistinctFn{})
	register.Emitter2[int64, []byte]()
}

// Repeats are found in one partition of the records at a time, which is small enough for the processor's
// cache. On a cluster, Beam's shuffle brings a partition together. A single reader does that itself, in a
// [shelf], since the direct runner would hold all records in memory and use one core.

// buffersBytes is what the buffers of all partitions hold together.
const buffersBytes = 8 << 20

// partitioner gathers records in a buffer for each partition. It is for one goroutine.
type partitioner struct {
	schema  *distinct.Schema
	buffers [][]byte
	// take is given each full buffer, and must not keep it.
	take func(partition int64, records []byte)
}

func (p *partitioner) add(b *rows.Block, row int) {
	partition := distinct.Partition(b, row) * uint64(len(p.buffers)) >> 32
	buffer := &p.buffers[partition]
	*buffer = p.schema.Append(*buffer, b, row)
	if len(*buffer)*len(p.buffers) >= buffersBytes {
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
	clear(p.buffers)
}

// deduplicator folds one row of each event and batch job. It is for one goroutine.
type deduplicator struct {
	*taskFold
	distinct *distinct.Fold
}

func (r reader) newDeduplicator() *deduplicator {
	f := r.newFold()
	return &deduplicator{taskFold: f, distinct: distinct.NewFold(f.fields.schema)}
}

// fold takes all records of a partition, and changes them. It calls between after each block.
func (d *deduplicator) fold(records []byte, between func()) {
	d.stats.Repeats += d.distinct.Run(records, func(b *rows.Block) {
		for first, end := 0, 0; first < b.Len(); first = end {
			end = burstEnd(b, first)
			d.add(b, first, end)
		}
		between()
	})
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
			fn.distinct.table.Emit(fn.Reader.Query.Scale.Shards, false, emit)
		}
	})
}

func (fn *foldDistinctFn) FinishBundle(emit func(int64, job.Packed), emitStats func(publish.Stats)) {
	fn.distinct.table.Emit(fn.Reader.Query.Scale.Shards, false, emit)
	emitStats(fn.Reader.withoutLabels(fn.distinct.stats, emit))
}
