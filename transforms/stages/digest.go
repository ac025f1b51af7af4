package stages

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/internal/jobs/history"
	"example.com/jobstages/internal/output/report"
	"example.com/jobstages/internal/sdk/coders"
)

func init() {
	coders.RegisterJSON[report.Digest]()
	register.Combiner2[report.Digest, history.Job](&digestFn{})
}

// Digest sums up all jobs for the report, in a size that does not grow with their number.
//
// It takes a PCollection<history.Job>, and returns a PCollection<report.Digest> of one element, or of
// none if there is no job.
func Digest(s beam.Scope, settings report.Settings, jobs beam.PCollection) beam.PCollection {
	return beam.Combine(s.Scope("stages.Digest"), &digestFn{Settings: settings}, jobs)
}

type digestFn struct {
	Settings report.Settings
}

func (fn *digestFn) CreateAccumulator() report.Digest { return report.NewDigest(fn.Settings) }

func (fn *digestFn) AddInput(d report.Digest, job history.Job) report.Digest {
	d.AddJob(job)
	return d
}

func (*digestFn) MergeAccumulators(a, b report.Digest) report.Digest {
	a.Add(b)
	return a
}
