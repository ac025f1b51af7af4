package stages

import (
	"errors"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&newsFn{})
	register.Emitter3[beam.EventTime, int64, update]()
}

// update holds the new events of the jobs under one key, folded.
type update struct {
	Jobs []job.State
}

// newsFn folds events into one update for each key: a job, or a shard of jobs. Savepoints hold its name.
type newsFn struct {
	Params TrackParams

	table *job.Table
	// earliest is the least timestamp of what the table holds. The runner holds the watermark there.
	earliest beam.EventTime
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *newsFn) StartBundle(func(beam.EventTime, int64, update)) {
	fn.table, fn.earliest = job.NewTable(fn.Params.gap(), false), eventtime.Horizon
}

func (fn *newsFn) ProcessElement(at beam.EventTime, batch dedup.Batch, emit func(beam.EventTime, int64, update)) error {
	fn.earliest = min(fn.earliest, at)
	for e := range batch.All() {
		if len(e.ID) == 0 || e.Micros < 0 {
			return errors.New("stages: an event has no type or a negative time")
		}
		id, when := datatypes.JobID(e.Key), datatypes.Micros(e.Micros)
		if what, task, _ := job.ParseEventID(e.ID); what == datatypes.Submit {
			fn.table.Add(id, when, task, what)
		} else {
			fn.table.AddJobEvent(id, job.Event{Time: when, Type: what})
		}
	}
	// Each update rewrites a whole shard, so those wait for the end of the bundle.
	if fn.Params.Shards == 0 {
		fn.FinishBundle(emit)
	}
	return nil
}

func (fn *newsFn) FinishBundle(emit func(beam.EventTime, int64, update)) {
	shardOf, byKey := dedup.ByShard(fn.Params.Shards, time.Hour), map[int64][]job.State{}
	fn.table.Drain(func(s *job.State) {
		key := int64(s.ID)
		if fn.Params.Shards > 0 {
			key = shardOf(dedup.Event{Key: key}).Group
		}
		kept := job.State{ID: s.ID}
		kept.Merge(s, fn.Params.gap())
		byKey[key] = append(byKey[key], kept)
	})
	for key, jobs := range byKey {
		emit(fn.earliest, key, update{jobs})
	}
	fn.earliest = eventtime.Horizon
}
