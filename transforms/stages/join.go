package stages

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/elements"
)

func init() {
	beam.RegisterDoFn(&joinFn{})
	beam.RegisterDoFn(&everyShardFn{})
	register.Iter1[job.Packed]()
	register.Emitter1[job.Packed]()
}

// Join brings each job's spans and job events together, keeps the jobs that q selects, and merges their
// spans for the last time. That merge makes the stages exact, whatever the steps before left unmerged.
//
// The CoGroupByKey is by shard of job IDs. Beam spends microseconds on each key, as much as on reading
// a hundred rows, and most jobs are smaller than that.
//
// It takes packed spans and packed job events, and returns packed jobs.
func Join(s beam.Scope, q Query, spans, endings beam.PCollection) beam.PCollection {
	s = s.Scope("stages.Join")
	if q.Scale.Parts {
		endings = beam.Flatten(s, endings, beam.ParDo(s, &everyShardFn{q.Scale.Shards}, beam.Impulse(s)))
	}
	return beam.ParDo(s, &joinFn{Query: q}, beam.CoGroupByKey(s, spans, endings))
}

// everyShardFn makes sure that an empty shard has an element too. A missing one then shows that a step has failed.
type everyShardFn struct {
	Shards job.Shards
}

func (fn *everyShardFn) ProcessElement(_ []byte, emit func(int64, job.Packed)) {
	for shard := range int64(fn.Shards) {
		emit(shard, job.Packed{})
	}
}

// joinFn holds shards back until it has enough for every core, since the direct runner has one thread.
type joinFn struct {
	Query Query

	held      []heldShard
	heldBytes int
}

type heldShard struct {
	key      int64
	elements []job.Packed
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *joinFn) StartBundle(func(job.Packed)) { fn.held, fn.heldBytes = nil, 0 }

func (fn *joinFn) ProcessElement(ctx context.Context, key int64, spans, endings func(*job.Packed) bool, emit func(job.Packed)) error {
	const maxBytes = 4 << 20
	shard := slices.AppendSeq(slices.Collect(elements.Of(spans)), elements.Of(endings))
	fn.held = append(fn.held, heldShard{key, shard})
	for _, packed := range shard {
		fn.heldBytes += len(packed.Data)
	}
	if fn.heldBytes >= maxBytes || fn.Query.Scale.Spread {
		fn.FinishBundle(emit)
	}
	// The direct runner does not look at the context itself.
	return ctx.Err()
}

func (fn *joinFn) FinishBundle(emit func(job.Packed)) {
	joined := make([][]job.Packed, len(fn.held))
	var group sync.WaitGroup
	cores := min(runtime.GOMAXPROCS(0), len(fn.held))
	for core := range cores {
		group.Go(func() {
			j := joiner{query: fn.Query, gap: fn.Query.MergeGap()}
			for i := core; i < len(fn.held); i += cores {
				joined[i] = j.join(fn.held[i])
			}
		})
	}
	group.Wait()
	fn.held, fn.heldBytes = nil, 0
	for _, packed := range slices.Concat(joined...) {
		emit(packed)
	}
}

// joiner joins one shard after another. It is for one goroutine.
type joiner struct {
	query Query
	gap   datatypes.Micros
	// The rest are buffers.
	records job.Grouper
	parts   []job.Record
	state   job.State
}

func (j *joiner) join(shard heldShard) (joined []job.Packed) {
	const elementBytes = 1 << 20
	defer j.records.Reset()
	out, whole := job.Packed{Shard: shard.key}, j.query.Scale.Parts
	for _, packed := range shard.elements {
		j.records.Add(packed)
		out.Labels = append(out.Labels, packed.Labels...)
	}
	for parts := range j.records.Jobs {
		j.joinJob(parts, &out)
		if len(out.Data) >= elementBytes && !whole {
			joined, out = append(joined, out.Trimmed()), job.Packed{}
		}
	}
	if len(out.Data) > 0 || out.WithoutSubmit > 0 || whole {
		joined = append(joined, out.Trimmed())
	}
	return joined
}

// joinJob merges the parts of one job. If it has groups, each of them gets what holds for the whole job.
func (j *joiner) joinJob(parts []job.Record, out *job.Packed) {
	shared, groups := job.CutGroup(parts, 0)
	if len(groups) == 0 {
		j.state.Load(parts[0].Key, shared...)
		j.addIfSelected(out)
	}
	for len(groups) > 0 {
		var own []job.Record
		own, groups = job.CutGroup(groups, groups[0].Group)
		j.parts = append(append(j.parts[:0], shared...), own...)
		j.state.Load(own[0].Key, j.parts...)
		j.addIfSelected(out)
	}
}

func (j *joiner) addIfSelected(out *job.Packed) {
	q, state := &j.query, &j.state
	switch {
	case len(q.Jobs) == 0 && !state.Selected(q.Endings()):
	case len(state.Spans) == 0 && !q.AllEvents:
		out.WithoutSubmit++
	default:
		state.Normalize(j.gap)
		if q.Dedup {
			state.Events = slices.Compact(state.Events)
		}
		out.Add(state)
	}
}
