package stages

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/sdk/coders"
)

func init() {
	coders.RegisterJSON[digest.Digest]()
	beam.RegisterDoFn(&digestFn{})
}

// Digest sums up all jobs for the report. The query needs Tasks, AllEvents and Pauses. By is empty, or
// splits the sums by outcome or, with Attributes, by priority, class or user.
//
// It takes the jobs of [Join], and returns what traceio.WriteReport takes.
func Digest(s beam.Scope, q Query, by string, jobs beam.PCollection) beam.PCollection {
	return beam.Combine(s.Scope("stages.Digest"), &digestFn{Params: digest.Params{Gap: q.StageGap(), By: by}}, jobs)
}

type digestFn struct {
	Params digest.Params
}

func (fn *digestFn) CreateAccumulator() digest.Digest { return digest.New(fn.Params) }

func (fn *digestFn) AddInput(d digest.Digest, packed job.Packed) digest.Digest {
	for state := range packed.All() {
		d.AddJob(state)
	}
	return d
}

func (*digestFn) MergeAccumulators(a, b digest.Digest) digest.Digest {
	a.Add(b)
	return a
}
