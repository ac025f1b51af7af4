// Package sweep is the question of the command sweep: the main job at several gaps, from one read.
package sweep

import (
	"io"
	"iter"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

func init() { question.Register[Question]() }

// Question writes a row for each gap and job, in that order.
type Question struct {
	// Gaps ascend.
	Gaps []datatypes.Micros
	// Summary writes a row for each gap instead.
	Summary bool
}

// Check refuses tuples, and gaps at which the jobs' stages cannot be told.
func (q Question) Check(s spec.Spec) error {
	if len(q.Gaps) == 0 || !slices.IsSorted(q.Gaps) || q.Gaps[0] < datatypes.MicrosOf(s.Gap) {
		return fault.Configf("{gaps} must ascend from the query's gap")
	}
	return question.CheckTable(s)
}

// Needs nothing but the stages at the smallest gap.
func (Question) Needs(q stages.Query) stages.Query { return q }

// Rows has each job's counts at each gap.
func (q Question) Rows(s beam.Scope, _ stages.Query, jobs beam.PCollection) beam.PCollection {
	return stages.Sweep(s, q.Gaps, jobs)
}

// Render writes the table, and fills in the summary's Gaps.
func (q Question) Render(to io.Writer, in *question.Input, rows iter.Seq[job.Sweep]) error {
	var jobs []job.SweptJob
	for row := range rows {
		jobs = append(jobs, row.Jobs...)
		in.CountJobs(0, row.WithoutSubmit)
	}
	publish.SortByJob(in.Stats, jobs, func(j job.SweptJob) job.Key { return j.Key })
	for i, j := range jobs {
		if firstGroup := i == 0 || jobs[i-1].ID != j.ID; firstGroup {
			in.CountJobs(1, 0)
		}
	}
	columns := slices.Concat(table.Ints("gap_us"), in.JobColumns(), table.Ints("stages", "submits"))
	if q.Summary {
		columns = table.Ints("gap_us", "jobs", "stages", "changed")
	}
	return in.WriteTable(to, question.Table{Columns: columns}, func(w *table.Writer) {
		for gap, length := range q.Gaps {
			effect := datatypes.GapEffect{Gap: length}
			for i := range jobs {
				now, changed := advance(&jobs[i], gap)
				effect.Stages += now.Stages
				effect.Changed += wire.Bool(changed)
				if !q.Summary {
					w.Int(int64(length))
					in.JobCells(jobs[i].Key).AddTo(w)
					w.Int(now.Stages, now.Largest)
				}
			}
			if q.Summary {
				w.Int(int64(length), int64(len(jobs)), effect.Stages, effect.Changed)
			}
			in.Summary.Gaps = append(in.Summary.Gaps, effect)
		}
	})
}

// advance moves a job on to the next gap. It returns the job's counts there, and whether its result has changed.
func advance(j *job.SweptJob, gap int) (now job.SweepStep, changed bool) {
	before := j.Steps[0]
	if len(j.Steps) > 1 && j.Steps[1].Gap == gap {
		j.Steps = j.Steps[1:]
	}
	return j.Steps[0], j.Steps[0].Largest != before.Largest
}
