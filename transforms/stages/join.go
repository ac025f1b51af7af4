package stages

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/elements"
)

func init() {
	beam.RegisterDoFn(&joinFn{})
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
	return beam.ParDo(s, &joinFn{Query: q}, beam.CoGroupByKey(s, spans, endings))
}

type joinFn struct {
	Query Query

	gap datatypes.Micros
	// records and state are buffers, kept from shard to shard.
	records job.Grouper
	state   job.State
}

func (fn *joinFn) Setup() { fn.gap = fn.Query.MergeGap() }

func (fn *joinFn) ProcessElement(ctx context.Context, _ int64, spans, endings func(*job.Packed) bool, emit func(job.Packed)) error {
	const elementBytes = 1 << 20
	fn.records.Reset()
	for _, next := range []func(*job.Packed) bool{spans, endings} {
		for packed := range elements.Of(next) {
			fn.records.Add(packed)
		}
	}

	var out job.Packed
	for parts := range fn.records.Jobs {
		fn.joinJob(parts, &out)
		if len(out.Data) >= elementBytes {
			emit(out)
			out = job.Packed{}
		}
	}
	if len(out.Data) > 0 || out.WithoutSubmit > 0 {
		emit(out)
	}
	// The direct runner does not look at the context itself.
	return ctx.Err()
}

// joinJob merges the parts of one job. If it has groups, each of them gets what holds for the whole job.
func (fn *joinFn) joinJob(parts []job.Record, out *job.Packed) {
	shared, groups := job.CutGroup(parts, 0)
	if len(groups) == 0 {
		fn.state.Load(parts[0].Key, shared)
		fn.addIfSelected(out)
	}
	for len(groups) > 0 {
		var own []job.Record
		own, groups = job.CutGroup(groups, groups[0].Group)
		fn.state.Load(own[0].Key, shared, own)
		fn.addIfSelected(out)
	}
}

func (fn *joinFn) addIfSelected(out *job.Packed) {
	q, state := &fn.Query, &fn.state
	switch {
	case len(q.Jobs) == 0 && !state.Selected(q.Endings()):
	case len(state.Spans) == 0 && !q.AllEvents:
		out.WithoutSubmit++
	default:
		state.Normalize(fn.gap)
		if q.Dedup {
			state.Events = slices.Compact(state.Events)
		}
		out.Add(state)
	}
}
