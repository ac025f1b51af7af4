package stages

import (
	"context"
	"slices"

	"example.com/jobstages/internal/sdk/elements"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/internal/job"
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
	// records is a buffer, kept from shard to shard.
	records []job.Record
}

func (fn *joinFn) ProcessElement(ctx context.Context, _ int64, spans, endings func(*job.Packed) bool, emit func(job.Packed)) error {
	const elementBytes = 1 << 20
	fn.records = fn.records[:0]
	for _, next := range []func(*job.Packed) bool{spans, endings} {
		for packed := range elements.Of(next) {
			fn.records = slices.AppendSeq(fn.records, packed.Records)
		}
	}
	job.SortRecords(fn.records)
	gap, endedBy := fn.Query.MergeGap(), fn.Query.Endings()
	var out job.Packed
	for state := range job.Unpack(fn.records) {
		if len(fn.Query.Jobs) == 0 && !state.Selected(endedBy) {
			continue
		}
		if len(state.Spans) == 0 && !fn.Query.AllEvents {
			out.WithoutSubmit++
			continue
		}
		state.Normalize(gap)
		if fn.Query.Dedup {
			state.Events = slices.Compact(state.Events)
		}
		out.Add(state)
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
