package stages

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/internal/jobs"
)

func init() {
	beam.RegisterDoFn(&joinFn{})
	register.Iter1[jobs.Packed]()
	register.Emitter1[jobs.Packed]()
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
	records []jobs.Record
}

func (fn *joinFn) ProcessElement(ctx context.Context, _ int64, spans, endings func(*jobs.Packed) bool, emit func(jobs.Packed)) error {
	const elementBytes = 1 << 20
	fn.records = jobs.CollectRecords(jobs.CollectRecords(fn.records[:0], spans), endings)
	jobs.SortRecords(fn.records)
	gap, endedBy := fn.Query.MergeGap(), fn.Query.Endings()
	var out jobs.Packed
	for job := range jobs.Unpack(fn.records) {
		if len(fn.Query.Jobs) == 0 && !job.Selected(endedBy) {
			continue
		}
		if len(job.Spans) == 0 && !fn.Query.AllEvents {
			out.WithoutSubmit++
			continue
		}
		job.Merge(gap)
		if job.SortEvents(); fn.Query.Dedup {
			job.Events = slices.Compact(job.Events)
		}
		if out.Add(job); len(out.Data) >= elementBytes {
			emit(out)
			out = jobs.Packed{}
		}
	}
	if len(out.Data) > 0 || out.WithoutSubmit > 0 {
		emit(out)
	}
	// The direct runner does not look at the context itself.
	return ctx.Err()
}
