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
	beam.RegisterDoFn(&writeResultsFn{})
	register.Iter1[jobs.Counts]()
}

// WriteResults writes each job's result: as tuples by default, or as CSV where jobs have names.
//
// It takes the counts of stages.Largest, and the readers' tallies.
func WriteResults(s beam.Scope, f *Files, counts, tallies beam.PCollection) {
	writeOnce(s.Scope("traceio.WriteResults"), &writeResultsFn{To: f.tableTarget()}, counts, tallies)
}

type writeResultsFn struct {
	To tableTarget
}

func (fn *writeResultsFn) ProcessElement(ctx context.Context, _ []byte, next func(*jobs.Counts) bool, tallies func(*publish.Tally) bool) error {
	return fn.To.Commit(ctx, tallies, func(t *publish.Tally, s *datatypes.Summary) ([]byte, error) {
		to := fn.To
		if to.Format == "" && !t.Named {
			to.Format = table.Tuple
		}
		w, err := to.start(t, nil, table.Ints("submits"))
		if err != nil {
			return nil, err
		}
		var results []datatypes.Result
		for c := (jobs.Counts{}); next(&c); {
			results = append(results, c.Results...)
			s.JobsWithoutSubmit += c.WithoutSubmit
		}
		publish.SortByJob(t, results, func(r datatypes.Result) datatypes.JobID { return r.Job })
		for _, r := range results {
			w.job(r.Job)
			w.Int(r.Submits)
		}
		s.Jobs = int64(len(results)) + s.JobsWithoutSubmit
		return w.finish(s)
	})
}
