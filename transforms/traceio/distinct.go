package traceio

import (
	"iter"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&foldDistinctFn{})
}

// maxEventBytes is how much a goroutine packs of single events before it hands that on.
const maxEventBytes = 4 << 20

func newEventPacker() *dedup.Packer {
	const shards = 16
	return dedup.NewPacker(dedup.ByShard(shards, time.Hour))
}

// packEvent counts each SUBMIT as a repeat. The step that unpacks the events takes off those that are left.
func (t *taskRows) packEvent(r *input.Row) {
	t.id = job.EventID(t.id[:0], r.Type, r.Task)
	t.events.Add(dedup.Event{Micros: int64(r.Time), Key: int64(r.Job), ID: t.id})
	if r.Type == datatypes.Submit {
		t.stats.Repeats++
	}
}

// unpackEvents yields the events of a batch, and takes its SUBMITs off the repeats.
func unpackEvents(b dedup.Batch, stats *publish.Stats) iter.Seq[datatypes.Event] {
	return func(yield func(datatypes.Event) bool) {
		for e := range b.All() {
			what, task, _ := job.ParseEventID(e.ID)
			if what == datatypes.Submit {
				stats.Repeats--
			}
			if !yield(datatypes.Event{Time: datatypes.Micros(e.Micros), Job: datatypes.JobID(e.Key), Task: task, Type: what}) {
				return
			}
		}
	}
}

type foldDistinctFn struct {
	Reader reader
	table  *job.Table
	stats  publish.Stats
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *foldDistinctFn) StartBundle(func(int64, job.Packed), func(publish.Stats)) {
	fn.table, fn.stats = newTable(fn.Reader.Query), publish.Stats{}
}

func (fn *foldDistinctFn) ProcessElement(b dedup.Batch, emit func(int64, job.Packed), _ func(publish.Stats)) {
	for e := range unpackEvents(b, &fn.stats) {
		fn.table.Add(e.Job, e.Time, e.Task, e.Type)
		fn.table.Count(e.Job, e.Type)
	}
	if fn.table.Size() >= fn.Reader.SpillAt {
		fn.table.Emit(false, emit)
	}
}

func (fn *foldDistinctFn) FinishBundle(emit func(int64, job.Packed), emitStats func(publish.Stats)) {
	fn.table.Emit(false, emit)
	emitStats(fn.stats)
}
