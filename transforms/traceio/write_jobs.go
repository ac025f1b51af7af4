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
	beam.RegisterDoFn(&writeJobsFn{})
}

// WriteJobs writes a row for each job, with or without a SUBMIT. The query needs Tasks, AllEvents and Attributes.
//
// It takes the jobs of stages.Join, and the readers' tallies.
func WriteJobs(s beam.Scope, f *Files, jobs, tallies beam.PCollection) {
	writeOnce(s.Scope("traceio.WriteJobs"), &writeJobsFn{To: f.tableTarget()}, jobs, tallies)
}

type writeJobsFn struct {
	To tableTarget
}

func (fn *writeJobsFn) ProcessElement(ctx context.Context, _ []byte, next func(*jobs.Packed) bool, tallies func(*publish.Tally) bool) error {
	return fn.To.Commit(ctx, tallies, func(t *publish.Tally, s *datatypes.Summary) ([]byte, error) {
		w, err := fn.To.start(t, nil, table.Texts("user"), table.Ints("scheduling_class", "priority"), table.Texts("logical_name"),
			table.Ints("submit_us", "schedule_us", "end_us"), table.Texts("outcome"),
			table.Ints("tasks", "submits", "evictions", "failures", "kills", "stages", "largest"))
		if err != nil {
			return nil, err
		}
		for job := range sortedJobs(t, s, next) {
			w.job(job.ID)
			w.optionalText(job.User)
			w.optionalInt(job.Class.Value, job.Class.Present)
			w.optionalInt(job.Priority.Value, job.Priority.Present)
			w.optionalText(job.LogicalName)
			w.timeOf(job.First(datatypes.Submit))
			w.timeOf(job.First(datatypes.Schedule))
			w.timeOf(job.Ending())
			w.Text(job.Outcome())
			w.optionalInt(job.CountTasks())
			w.Int(jobs.CountSubmits(job.Spans), job.Evictions, job.Failures, job.Kills, int64(len(job.Spans)), jobs.MostSubmits(job.Spans))
		}
		return w.finish(s)
	})
}

func (w tableWriter) optionalInt(value int64, present bool) {
	if present {
		w.Int(value)
	} else {
		w.Null()
	}
}

func (w tableWriter) optionalText(text jobs.Earliest[string]) {
	if text.Present {
		w.Text(text.Value)
	} else {
		w.Null()
	}
}

func (w tableWriter) timeOf(e jobs.Event, present bool) { w.optionalInt(int64(e.Time), present) }
