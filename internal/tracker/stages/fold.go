package stages

import (
	"errors"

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

// update holds the new events of the jobs under one key, folded into a state for each job and group.
type update struct {
	Jobs []job.State
	// Written means that they come from a [Recap], and that the output has their rows that are due by now.
	Written bool
}

// newsFn folds events into one update for each key: a job, or a shard of jobs. Savepoints hold its name.
type newsFn struct {
	Config RowParams

	// table knows each job and group by its number, which is its index in groups.
	table   *job.Table
	groups  []namedGroup
	numbers map[groupID]datatypes.JobID
	// earliest is the least timestamp of what the table holds. The runner holds the watermark there.
	earliest beam.EventTime
}

type groupID struct {
	job int64
	key string
}

type namedGroup struct {
	groupID
	name string
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *newsFn) StartBundle(func(beam.EventTime, int64, update)) {
	gap := fn.Config.gap()
	if fn.Config.longestRate() > 0 {
		gap = 0
	}
	fn.table, fn.earliest = job.NewTable(gap, false), eventtime.Horizon
	fn.groups, fn.numbers = nil, map[groupID]datatypes.JobID{}
}

func (fn *newsFn) ProcessElement(at beam.EventTime, batch dedup.Batch, emit func(beam.EventTime, int64, update)) error {
	for e := range batch.All() {
		if len(e.ID) == 0 {
			return errors.New("stages: an event has no type")
		}
		if e.ID[0] == recapType {
			u, err := decodeUpdate(e.ID[1:])
			if err != nil {
				return err
			}
			emit(at, e.Key, u)
			continue
		}
		fn.earliest = min(fn.earliest, at)
		what, task, key := job.ParseEventID(e.ID)
		if what == datatypes.Other {
			continue
		}
		if !fn.Config.Grouped {
			key = nil
		}
		number, when := fn.number(batch, e.Key, key), datatypes.Micros(e.Micros)
		if what == datatypes.Submit {
			fn.table.Add(number, when, task, what)
		} else {
			fn.table.AddJobEvent(number, job.Event{Time: when, Type: what})
		}
	}
	// Each update rewrites a whole shard, so those wait for the end of the bundle.
	if fn.Config.Shards == 0 {
		fn.FinishBundle(emit)
	}
	return nil
}

func (fn *newsFn) number(batch dedup.Batch, id int64, key []byte) datatypes.JobID {
	number, known := fn.numbers[groupID{id, string(key)}]
	if !known {
		added := namedGroup{groupID{id, string(key)}, batch.Label(id)}
		number = datatypes.JobID(len(fn.groups))
		fn.numbers[added.groupID] = number
		fn.groups = append(fn.groups, added)
	}
	return number
}

func (fn *newsFn) FinishBundle(emit func(beam.EventTime, int64, update)) {
	byKey := map[int64][]job.State{}
	fn.table.Drain(func(folded *job.State) {
		g := fn.groups[folded.ID]
		s := job.State{ID: datatypes.JobID(g.job)}
		if fn.Config.longestRate() > 0 {
			folded.Instants = folded.Spans
		}
		s.Merge(folded, fn.Config.gap())
		setText(&s, nameValue, g.name)
		setText(&s, groupValue, g.key)
		key := fn.Config.keyOf(s.ID)
		byKey[key] = append(byKey[key], s)
	})
	for key, jobs := range byKey {
		emit(fn.earliest, key, update{Jobs: jobs})
	}
	fn.StartBundle(emit)
}
