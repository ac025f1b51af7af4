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
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/sdk/wire"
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
func (q Question) Check(s question.Settings) error {
	if len(q.Gaps) == 0 || !slices.IsSorted(q.Gaps) || q.Gaps[0] < s.Query.MergeGap() {
		return fault.Configf("{gaps} must ascend from the query's gap")
	}
	return question.CheckTable(s)
}

// Needs nothing but the stages at the smallest gap.
func (Question) Needs(q stages.Query) stages.Query { return q }

// Rows are the jobs themselves.
func (Question) Rows(_ beam.Scope, _ stages.Query, jobs beam.PCollection) beam.PCollection {
	return jobs
}

// sweptJob has a step for the first gap, and one for each at which stages join. So its size does not
// follow the number of gaps.
type sweptJob struct {
	key   job.Key
	steps []step
}

// step counts a job's stages, and the SUBMITs of the largest, from the gap with this index on.
type step struct {
	gap             int
	stages, largest int64
}

func (q Question) sweep(state *job.State) sweptJob {
	j := sweptJob{key: state.Key()}
	for gap, spans := range job.AtGaps(state.Spans, q.Gaps) {
		if n := int64(len(spans)); gap == 0 || n != j.steps[len(j.steps)-1].stages {
			j.steps = append(j.steps, step{gap, n, job.MostSubmits(spans)})
		}
	}
	return j
}

// advance moves on to the next gap. It returns the job's counts there, and whether its result has changed.
func (j *sweptJob) advance(gap int) (now step, changed bool) {
	before := j.steps[0]
	if len(j.steps) > 1 && j.steps[1].gap == gap {
		j.steps = j.steps[1:]
	}
	return j.steps[0], j.steps[0].largest != before.largest
}

// Render writes the table, and fills in the summary's Gaps.
func (q Question) Render(to io.Writer, in *question.Input, rows iter.Seq[job.Packed]) error {
	var jobs []sweptJob
	for state := range in.SortedJobs(slices.Collect(rows)) {
		if len(state.Spans) > 0 {
			jobs = append(jobs, q.sweep(state))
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
				now, changed := jobs[i].advance(gap)
				effect.Stages += now.stages
				effect.Changed += wire.Bool(changed)
				if !q.Summary {
					w.Int(int64(length))
					in.JobCells(jobs[i].key).AddTo(w)
					w.Int(now.stages, now.largest)
				}
			}
			if q.Summary {
				w.Int(int64(length), int64(len(jobs)), effect.Stages, effect.Changed)
			}
			in.Summary.Gaps = append(in.Summary.Gaps, effect)
		}
	})
}
