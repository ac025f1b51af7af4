package traceio

import (
	"context"
	"fmt"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/output/explain"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/sdk/fault"
)

func init() {
	beam.RegisterDoFn(&writeExplanationFn{})
}

// JobsCalled returns the IDs that a job's number or name can stand for. Which it is shows only in the input.
func JobsCalled(job string) []datatypes.JobID {
	ids := []datatypes.JobID{datatypes.JobNamed(job)}
	if number, err := strconv.ParseUint(job, 10, 63); err == nil {
		ids = append(ids, datatypes.JobID(number))
	}
	return ids
}

// WriteExplanation writes a text about the job of this number or name. The query needs Tasks, AllEvents,
// and its [JobsCalled] in Jobs.
//
// It takes the jobs of stages.Join, and the readers' tallies.
func WriteExplanation(s beam.Scope, f *Files, job string, jobs, tallies beam.PCollection) {
	writeOnce(s.Scope("traceio.WriteExplanation"), &writeExplanationFn{To: f.target, Job: job, EndedBy: f.Query.Endings()}, jobs, tallies)
}

type writeExplanationFn struct {
	To      publish.Target
	Job     string
	EndedBy datatypes.Endings
}

func (fn *writeExplanationFn) ProcessElement(ctx context.Context, _ []byte, next func(*jobs.Packed) bool, tallies func(*publish.Tally) bool) error {
	return fn.To.Commit(ctx, tallies, func(t *publish.Tally, s *datatypes.Summary) ([]byte, error) {
		e := explain.Case{
			Name: fn.Job, Traits: t.Traits, Gap: fn.To.Gap, EndedBy: fn.EndedBy, Edge: t.Edge(), TaskRows: t.SelectedRows,
			NoJobTable: s.JobRows == 0, Ranged: fn.To.Ranged,
		}
		switch ids := JobsCalled(fn.Job); {
		case t.Named:
			e.ID = ids[0]
		case len(ids) > 1:
			e.ID, e.Name = ids[1], t.Name(ids[1])
		default:
			return nil, fault.Config(fmt.Errorf("`Job` %q is not a job ID, which in this input is a whole number", fn.Job))
		}
		for job := range jobs.Unpack(jobs.CollectRecords(nil, next)) {
			if job.ID == e.ID {
				e.Job = *job
				break
			}
		}
		return []byte(e.Text()), nil
	})
}
