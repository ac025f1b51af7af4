package traceio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/output/table"
)

func init() {
	beam.RegisterDoFn(&writeSweepFn{})
	register.Iter1[jobs.Sweep]()
}

// WriteSweep writes a row for each gap and job, in that order.
//
// It takes what stages.Sweep returns for the same gaps, and the readers' tallies.
func WriteSweep(s beam.Scope, f *Files, gaps []datatypes.Micros, sweeps, tallies beam.PCollection) {
	writeOnce(s.Scope("traceio.WriteSweep"), &writeSweepFn{To: f.tableTarget(), Gaps: gaps}, sweeps, tallies)
}

type writeSweepFn struct {
	To   tableTarget
	Gaps []datatypes.Micros
}

func (fn *writeSweepFn) ProcessElement(ctx context.Context, _ []byte, next func(*jobs.Sweep) bool, tallies func(*publish.Tally) bool) error {
	return fn.To.Commit(ctx, tallies, func(t *publish.Tally, s *datatypes.Summary) ([]byte, error) {
		w, err := fn.To.start(t, table.Ints("gap_us"), table.Ints("stages", "submits"))
		if err != nil {
			return nil, err
		}
		var all []jobs.JobAtGaps
		for one := (jobs.Sweep{}); next(&one); {
			all = append(all, one.Jobs...)
			s.JobsWithoutSubmit += one.WithoutSubmit
		}
		publish.SortByJob(t, all, func(job jobs.JobAtGaps) datatypes.JobID { return job.ID })
		for i, gap := range fn.Gaps {
			effect := datatypes.GapEffect{Gap: gap}
			for _, job := range all {
				w.Int(int64(gap))
				w.job(job.ID)
				w.Int(job.At[i].Stages, job.At[i].Largest)
				if effect.Stages += job.At[i].Stages; i > 0 && job.At[i].Largest != job.At[i-1].Largest {
					effect.Changed++
				}
			}
			s.Gaps = append(s.Gaps, effect)
		}
		s.Jobs = int64(len(all)) + s.JobsWithoutSubmit
		return w.finish(s)
	})
}
