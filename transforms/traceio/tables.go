package traceio

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/jobs/history"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/output/table"
)

func init() {
	beam.RegisterDoFn(&writeStagesFn{})
	beam.RegisterDoFn(&writeSweepFn{})
	register.Iter1[history.Job]()
	register.Iter1[history.Sweep]()
}

// WriteStages writes a row for each stage, by job and then by time.
//
// It takes a PCollection<history.Job> and a PCollection<publish.Tally>.
func WriteStages(s beam.Scope, t publish.Target, format table.Format, q batch.Query, jobs, tallies beam.PCollection) {
	writeOnce(s.Scope("traceio.WriteStages"), &writeStagesFn{Target: t, Format: format, Gap: q.Gap}, jobs, tallies)
}

type writeStagesFn struct {
	Target publish.Target
	Format table.Format
	Gap    datatypes.Micros
}

func (fn *writeStagesFn) ProcessElement(ctx context.Context, _ []byte, next func(*history.Job) bool, tallies func(*publish.Tally) bool) error {
	return fn.Target.Commit(ctx, tallies, func(t *publish.Tally, s *datatypes.Summary) ([]byte, error) {
		jobs, edge := collect(next), t.Edge()
		slices.SortFunc(jobs, func(a, b history.Job) int { return cmp.Compare(a.ID, b.ID) })
		w := table.New(fn.Format, slices.Concat(table.Ints("job_id", "stage", "start_us", "end_us", "submits", "tasks"),
			table.Bools("largest"), table.Texts("outcome"), table.Bools("at_edge"))...)
		for _, job := range jobs {
			if len(job.Spans) == 0 {
				s.JobsWithoutSubmit++
			}
			tasks, largest, outcome := job.DistinctTasks(), history.Largest(job.Spans), job.Outcome()
			for i, stage := range job.Spans {
				w.Int(int64(job.ID), int64(i+1), int64(stage.First), int64(stage.Last), stage.Count, tasks[i])
				w.Bool(i == largest)
				w.Text(outcome)
				w.Bool(edge.Cuts(stage, fn.Gap))
			}
		}
		s.Jobs, s.Lines = int64(len(jobs)), w.Rows()
		return w.Bytes()
	})
}

// WriteSweep writes a row for each gap and job, in that order.
//
// It takes a PCollection<history.Sweep> and a PCollection<publish.Tally>.
func WriteSweep(s beam.Scope, t publish.Target, format table.Format, gaps []datatypes.Micros, sweeps, tallies beam.PCollection) {
	writeOnce(s.Scope("traceio.WriteSweep"), &writeSweepFn{Target: t, Format: format, Gaps: gaps}, sweeps, tallies)
}

type writeSweepFn struct {
	Target publish.Target
	Format table.Format
	Gaps   []datatypes.Micros
}

func (fn *writeSweepFn) ProcessElement(ctx context.Context, _ []byte, next func(*history.Sweep) bool, tallies func(*publish.Tally) bool) error {
	return fn.Target.Commit(ctx, tallies, func(_ *publish.Tally, s *datatypes.Summary) ([]byte, error) {
		jobs := collect(next)
		s.Jobs = int64(len(jobs))
		jobs = slices.DeleteFunc(jobs, func(job history.Sweep) bool { return len(job.Stages) == 0 })
		slices.SortFunc(jobs, func(a, b history.Sweep) int { return cmp.Compare(a.Job, b.Job) })
		w := table.New(fn.Format, table.Ints("gap_us", "job_id", "stages", "submits")...)
		for i, gap := range fn.Gaps {
			effect := datatypes.GapEffect{Gap: gap}
			for _, job := range jobs {
				w.Int(int64(gap), int64(job.Job), job.Stages[i], job.Submits[i])
				effect.Stages += job.Stages[i]
				if i > 0 && job.Submits[i] != job.Submits[i-1] {
					effect.Changed++
				}
			}
			s.Gaps = append(s.Gaps, effect)
		}
		s.JobsWithoutSubmit, s.Lines = s.Jobs-int64(len(jobs)), w.Rows()
		return w.Bytes()
	})
}

func collect[T history.Job | history.Sweep](next func(*T) bool) []T {
	var all []T
	for one := new(T); next(one); {
		all = append(all, *one)
	}
	return all
}
