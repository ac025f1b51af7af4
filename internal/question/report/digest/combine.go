package digest

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/coders"
)

func init() {
	coders.RegisterJSON[Digest]()
	beam.RegisterDoFn(&combineFn{})
}

// Combine sums up all jobs.
//
// It takes the jobs of stages.Join, and returns a PCollection<Digest> of one element.
func Combine(s beam.Scope, p Params, jobs beam.PCollection) beam.PCollection {
	return beam.Combine(s.Scope("digest.Combine"), &combineFn{Params: p}, jobs)
}

type combineFn struct {
	Params Params
}

func (fn *combineFn) CreateAccumulator() Digest { return New(fn.Params) }

func (fn *combineFn) AddInput(d Digest, packed job.Packed) Digest {
	for state := range packed.All() {
		d.AddJob(state)
	}
	return d
}

func (*combineFn) MergeAccumulators(a, b Digest) Digest {
	a.Add(b)
	return a
}
