package stages

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/history"
)

func init() {
	register.DoFn1x1[history.Job, history.Sweep](&sweepFn{})
}

// Sweep finds each job's stages at each of gaps, which ascend from the gap that the jobs are merged at.
//
// It takes a PCollection<history.Job>, and returns a PCollection<history.Sweep>.
func Sweep(s beam.Scope, gaps []datatypes.Micros, jobs beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("stages.Sweep"), &sweepFn{Gaps: gaps}, jobs)
}

type sweepFn struct {
	Gaps []datatypes.Micros
}

func (fn *sweepFn) ProcessElement(job history.Job) history.Sweep { return job.Sweep(fn.Gaps) }
