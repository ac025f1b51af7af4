// Package sweep is the question of the command sweep: the main job at several gaps, from one read.
package sweep

import (
	"io"
	"iter"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/output/table"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/transforms/stages"
)

func init() { question.Register[Question]() }

// Question writes a row for each gap and job, in that order.
type Question struct {
	// Gaps ascend.
	Gaps []datatypes.Micros
}

// Check refuses tuples, and gaps at which the jobs' stages cannot be told.
func (q Question) Check(s question.Settings) error {
	if len(q.Gaps) == 0 || !slices.IsSorted(q.Gaps) || q.Gaps[0] < s.Query.MergeGap() {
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
func (q Question) Render(w io.Writer, in *question.Input, rows iter.Seq[job.Sweep]) error {
	var jobs []job.SweptJob
	for row := range rows {
		jobs = append(jobs, row.Jobs...)
		in.CountJobs(int64(len(row.Jobs)), row.WithoutSubmit)
	}
	publish.SortByJob(in.Stats, jobs, func(j job.SweptJob) datatypes.JobID { return j.ID })

	t := in.NewTable(table.CSV, table.Ints("gap_us"), in.JobColumn(), table.Ints("stages", "submits"))
	for i, gap := range q.Gaps {
		effect := datatypes.GapEffect{Gap: gap}
		for _, j := range jobs {
			t.Int(int64(gap))
			t.Job(j.ID)
			t.Int(j.At[i].Stages, j.At[i].Largest)
			effect.Stages += j.At[i].Stages
			if i > 0 && j.At[i].Largest != j.At[i-1].Largest {
				effect.Changed++
			}
		}
		in.Summary.Gaps = append(in.Summary.Gaps, effect)
	}
	return t.Finish(w)
}
