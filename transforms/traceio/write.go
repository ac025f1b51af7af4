package traceio

import (
	"cmp"
	"errors"
	"iter"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/output/table"
	"example.com/jobstages/internal/sdk/fault"
)

func init() {
	register.Iter1[publish.Tally]()
}

// writeOnce calls a writer once, when both its inputs are complete. They are side inputs, as a grouping
// would not call it at all for an empty result.
func writeOnce[Fn any](s beam.Scope, writer *Fn, elements, tallies beam.PCollection) {
	beam.ParDo0(s, writer, beam.Impulse(s), beam.SideInput{Input: elements}, beam.SideInput{Input: tallies})
}

// tableTarget is what every writer of a table holds.
type tableTarget struct {
	publish.Target
	// Format may be empty.
	Format table.Format
}

func (f *Files) tableTarget() tableTarget { return tableTarget{f.target, f.params.format()} }

// tableWriter is a table with the column job_id, which holds names if jobs have them.
type tableWriter struct {
	*table.Writer
	tally *publish.Tally
}

// start returns a table of the columns before, job_id and after. It is CSV unless a format was asked for.
func (t tableTarget) start(tally *publish.Tally, before []table.Column, after ...[]table.Column) (tableWriter, error) {
	job := table.Ints("job_id")
	if tally.Named {
		job = table.Texts("job_id")
	}
	columns := append(before, job...)
	for _, more := range after {
		columns = append(columns, more...)
	}
	var err error
	if t.Format == table.Tuple && tally.Named {
		err = errNamedTuples
	} else if t.Format == table.Tuple && len(columns) != 2 {
		err = fault.Config(errors.New("`Format` tuple is for the main job only; use csv or jsonl"))
	}
	return tableWriter{table.New(cmp.Or(t.Format, table.CSV), columns...), tally}, err
}

func (w tableWriter) job(id datatypes.JobID) {
	if w.tally.Named {
		w.Text(w.tally.Name(id))
	} else {
		w.Int(int64(id))
	}
}

func (w tableWriter) finish(s *datatypes.Summary) ([]byte, error) {
	s.Lines = w.Rows()
	return w.Bytes()
}

// sortedJobs yields the jobs in the order of the output, and counts them in s.
func sortedJobs(t *publish.Tally, s *datatypes.Summary, next func(*jobs.Packed) bool) iter.Seq[*jobs.Job] {
	records := jobs.CollectRecords(nil, func(p *jobs.Packed) bool {
		more := next(p)
		if more {
			s.Jobs, s.JobsWithoutSubmit = s.Jobs+p.WithoutSubmit, s.JobsWithoutSubmit+p.WithoutSubmit
		}
		return more
	})
	publish.SortByJob(t, records, func(r jobs.Record) datatypes.JobID { return r.ID })
	return func(yield func(*jobs.Job) bool) {
		for job := range jobs.Unpack(records) {
			if s.Jobs++; len(job.Spans) == 0 {
				s.JobsWithoutSubmit++
			}
			if !yield(job) {
				return
			}
		}
	}
}
