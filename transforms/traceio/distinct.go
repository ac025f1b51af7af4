package traceio

import (
	"encoding/binary"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&foldDistinctFn{})
}

// repeatingBytes is how much a goroutine packs for deduplication before it hands that on.
const repeatingBytes = 4 << 20

func newRepeating() *dedup.Packer {
	const shards = 16
	return dedup.NewPacker(dedup.ByShard(shards, time.Hour))
}

// packRepeating gives an event the ID of its type and task. Its time and job are part of its identity anyway.
func (t *taskRows) packRepeating(r *input.Row) {
	id := [1 + binary.MaxVarintLen64]byte{byte(r.Type)}
	t.repeating.Add(dedup.Event{Micros: int64(r.Time), Key: int64(r.Job), ID: binary.AppendVarint(id[:1], r.Task)})
	if r.Type == datatypes.Submit {
		t.tally.Repeats++
	}
}

type foldDistinctFn struct {
	Reader  reader
	table   *jobs.Table
	submits int64
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *foldDistinctFn) StartBundle(func(int64, jobs.Packed), func(publish.Tally)) {
	fn.table, fn.submits = newTable(fn.Reader.Query), 0
}

func (fn *foldDistinctFn) ProcessElement(b dedup.Batch, emit func(int64, jobs.Packed), _ func(publish.Tally)) {
	for e := range b.All() {
		job, what := datatypes.JobID(e.Key), datatypes.EventType(e.ID[0])
		task, _ := binary.Varint(e.ID[1:])
		fn.table.Add(job, datatypes.Micros(e.Micros), task, what)
		if fn.table.Count(job, what); what == datatypes.Submit {
			fn.submits++
		}
	}
	if fn.table.Size() >= fn.Reader.SpillAt {
		fn.table.Emit(false, emit)
	}
}

func (fn *foldDistinctFn) FinishBundle(emit func(int64, jobs.Packed), emitTally func(publish.Tally)) {
	fn.table.Emit(false, emit)
	emitTally(publish.Tally{Repeats: -fn.submits})
}
