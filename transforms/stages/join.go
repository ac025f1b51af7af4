package stages

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/jobs/fold"
	"example.com/jobstages/internal/jobs/history"
)

func init() {
	register.DoFn3x0[int64, fold.Runs, func(int64, history.Bundle)](&bundleFn{})
	beam.RegisterDoFn(&joinFn{})
	register.Emitter2[int64, history.Bundle]()
	register.Iter1[history.Bundle]()
	register.Emitter1[history.Job]()
}

// Join brings each job's runs and job events together, keeps the jobs that q selects, and merges their
// runs for the last time. That merge makes the stages exact, whatever the steps before left unmerged.
//
// The CoGroupByKey is by shard of job IDs. Beam spends microseconds on each key, as much as on reading
// a hundred rows, and most jobs are smaller than that.
//
// It takes a PCollection<KV<int64, fold.Runs>> keyed by job and a PCollection<KV<int64, history.Bundle>>
// of job events keyed by shard, and returns a PCollection<history.Job>.
func Join(s beam.Scope, q batch.Query, runs, marks beam.PCollection) beam.PCollection {
	s = s.Scope("stages.Join")
	return beam.ParDo(s, &joinFn{Query: q}, beam.CoGroupByKey(s, beam.ParDo(s, &bundleFn{}, runs), marks))
}

type bundleFn struct {
	bundler history.Bundler
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *bundleFn) StartBundle(func(int64, history.Bundle)) { fn.bundler = history.Bundler{} }

func (fn *bundleFn) ProcessElement(job int64, r fold.Runs, emit func(int64, history.Bundle)) {
	fn.bundler.Add(history.Job{ID: datatypes.JobID(job), Runs: r}, emit)
}

func (fn *bundleFn) FinishBundle(emit func(int64, history.Bundle)) { fn.bundler.Flush(emit) }

type joinFn struct {
	Query batch.Query
	// parts is a buffer, kept from shard to shard.
	parts []history.Job
}

func (fn *joinFn) ProcessElement(ctx context.Context, _ int64, runs, marks func(*history.Bundle) bool, emit func(history.Job)) error {
	fn.parts = fn.parts[:0]
	for _, next := range []func(*history.Bundle) bool{runs, marks} {
		for b := (history.Bundle{}); next(&b); {
			fn.parts = append(fn.parts, b.Jobs...)
		}
	}
	history.Assemble(fn.parts, func(job history.Job) {
		if fn.Query.Job == nil && !job.Selected(fn.Query.EndedBy) {
			return
		}
		job.Merge(fn.Query.Gap)
		history.SortMarks(job.Marks)
		if fn.Query.Dedup {
			job.Marks = slices.Compact(job.Marks)
		}
		emit(job)
	})
	// The direct runner does not look at the context itself.
	return ctx.Err()
}
