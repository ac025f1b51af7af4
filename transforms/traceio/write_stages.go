package traceio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/output/table"
)

func init() {
	beam.RegisterDoFn(&writeStagesFn{})
}

// WriteStages writes a row for each stage, by job and then by time. Detail adds the column new_tasks. The
// query needs Tasks, NeedTasks and Outcomes.
//
// It takes the jobs of stages.Join, and the readers' tallies.
func WriteStages(s beam.Scope, f *Files, detail bool, jobs, tallies beam.PCollection) {
	writeOnce(s.Scope("traceio.WriteStages"), &writeStagesFn{To: f.tableTarget(), Detail: detail}, jobs, tallies)
}

type writeStagesFn struct {
	To     tableTarget
	Detail bool
}

func (fn *writeStagesFn) ProcessElement(ctx context.Context, _ []byte, next func(*jobs.Packed) bool, tallies func(*publish.Tally) bool) error {
	return fn.To.Commit(ctx, tallies, func(t *publish.Tally, s *datatypes.Summary) ([]byte, error) {
		var detail []table.Column
		if fn.Detail {
			detail = table.Ints("new_tasks")
		}
		w, err := fn.To.start(t, nil, table.Ints("stage", "start_us", "end_us", "submits", "tasks"),
			table.Bools("largest"), table.Texts("outcome"), table.Bools("at_edge"), detail)
		if err != nil {
			return nil, err
		}
		edge := t.Edge()
		for job := range sortedJobs(t, s, next) {
			fn.writeJob(w, job, edge)
		}
		return w.finish(s)
	})
}

func (fn *writeStagesFn) writeJob(w tableWriter, job *jobs.Job, edge jobs.Edge) {
	tasks, largest, outcome := job.DistinctTasks(), jobs.Largest(job.Spans), job.Outcome()
	var newTasks []int64
	if fn.Detail {
		newTasks = job.NewTasks()
	}
	for i, stage := range job.Spans {
		w.job(job.ID)
		w.Int(int64(i+1), int64(stage.First), int64(stage.Last), stage.Count, tasks[i])
		w.Bool(i == largest)
		w.Text(outcome)
		if w.Bool(edge.Cuts(stage, fn.To.Gap)); fn.Detail {
			w.Int(newTasks[i])
		}
	}
}
