package traceio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/history"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/output/table"
)

func init() {
	beam.RegisterDoFn(&writeResultsFn{})
	register.Iter1[history.Counts]()
	register.Iter1[publish.Tally]()
}

// WriteResults writes all results at once. A count of 0 gets no line.
//
// It takes a PCollection<history.Counts> of at most one element, and a PCollection<publish.Tally>.
func WriteResults(s beam.Scope, t publish.Target, format table.Format, counts, tallies beam.PCollection) {
	writeOnce(s.Scope("traceio.WriteResults"), &writeResultsFn{Target: t, Format: format}, counts, tallies)
}

// writeOnce calls a writer once, when both its inputs are complete. They are side inputs, as a grouping
// would not call it at all for an empty result.
func writeOnce[Fn any](s beam.Scope, writer *Fn, elements, tallies beam.PCollection) {
	beam.ParDo0(s, writer, beam.Impulse(s), beam.SideInput{Input: elements}, beam.SideInput{Input: tallies})
}

type writeResultsFn struct {
	Target publish.Target
	Format table.Format
}

func (fn *writeResultsFn) ProcessElement(
	ctx context.Context, _ []byte, counts func(*history.Counts) bool, tallies func(*publish.Tally) bool,
) error {
	return fn.Target.Commit(ctx, tallies, func(_ *publish.Tally, s *datatypes.Summary) ([]byte, error) {
		w := table.New(fn.Format, table.Ints("job_id", "submits")...)
		for all := (history.Counts{}); counts(&all); {
			s.Jobs += int64(len(all.Results))
			for _, r := range all.Results {
				if r.Submits > 0 {
					w.Int(int64(r.Job), r.Submits)
				}
			}
		}
		s.Lines, s.JobsWithoutSubmit = w.Rows(), s.Jobs-w.Rows()
		return w.Bytes()
	})
}
