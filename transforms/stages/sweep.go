package stages

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
)

func init() {
	beam.RegisterDoFn(&sweepFn{})
}

// Sweep finds each job's stages at each of gaps, which ascend from the gap that the jobs are merged at.
//
// It takes the jobs of [Join], and returns what traceio.WriteSweep takes.
func Sweep(s beam.Scope, gaps []datatypes.Micros, jobs beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("stages.Sweep"), &sweepFn{Gaps: gaps}, jobs)
}

type sweepFn struct {
	Gaps []datatypes.Micros
}

func (fn *sweepFn) ProcessElement(packed job.Packed) job.Sweep {
	sweep := job.Sweep{WithoutSubmit: packed.WithoutSubmit}
	for state := range packed.All() {
		sweep.Add(state, fn.Gaps)
	}
	return sweep
}
