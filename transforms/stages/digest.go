package stages

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/internal/jobs/digest"
	"example.com/jobstages/internal/jobs/history"
	"example.com/jobstages/internal/sdk/coders"
)

func init() {
	coders.RegisterJSON[digest.Digest]()
	register.Combiner2[digest.Digest, history.Job](&digestFn{})
}

// Digest sums up all jobs for the report, in a size that does not grow with their number.
//
// It takes a PCollection<history.Job>, and returns a PCollection<digest.Digest> of one element, or of
// none if there is no job.
func Digest(s beam.Scope, params digest.Params, jobs beam.PCollection) beam.PCollection {
	return beam.Combine(s.Scope("stages.Digest"), &digestFn{Params: params}, jobs)
}

type digestFn struct {
	Params digest.Params
}

func (fn *digestFn) CreateAccumulator() digest.Digest { return digest.New(fn.Params) }

func (fn *digestFn) AddInput(d digest.Digest, job history.Job) digest.Digest {
	d.AddJob(job)
	return d
}

func (*digestFn) MergeAccumulators(a, b digest.Digest) digest.Digest {
	a.Add(b)
	return a
}
