// Package results is the main job's question: the size of each selected job's largest stage.
package results

import (
	"io"
	"iter"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

func init() { question.RegisterTable[Question]() }

// Question writes a row for each job with a SUBMIT: as a tuple by default, or as CSV with names or groups.
type Question struct{}

// Check takes any format.
func (Question) Check(spec.Spec) error { return nil }

// Needs nothing but the stages.
func (Question) Needs(q stages.Query) stages.Query {
	q.Pauses = false
	return q
}

// Rows is the max-count combine.
func (Question) Rows(s beam.Scope, _ stages.Query, jobs beam.PCollection) beam.PCollection {
	return stages.Largest(s, jobs)
}

// RowsOf needs no combine, as each job is whole.
func (Question) RowsOf(_ stages.Query, jobs job.Packed) job.Counts { return jobs.Largest() }

// Format is the one that was asked for, or else tuples where those can hold the rows.
func (Question) Format(in *question.Input) spec.Format {
	if in.Stats.Named || len(in.Query.By) > 0 {
		return in.TableFormat(spec.CSV)
	}
	return in.TableFormat(spec.Tuple)
}

// Render writes the table. A count of 0 only says that its job is selected.
func (q Question) Render(to io.Writer, in *question.Input, rows iter.Seq[job.Counts]) error {
	if in.Stats.Named && in.Format == spec.Tuple {
		return spec.ErrNamedTuples
	}
	var all job.Counts
	for counts := range rows {
		all.Add(counts)
	}
	all.KeepHighest()
	publish.SortByJob(in.Stats, all.Results, func(c job.Count) job.Key { return c.Key })
	in.CountJobs(0, all.WithoutSubmit)

	columns := append(in.JobColumns(), table.Ints("submits")...)
	return in.WriteTable(to, question.Table{Columns: columns, Usual: q.Format(in), Rank: "submits"}, func(w *table.Writer) {
		for i, c := range all.Results {
			if c.Submits == 0 {
				in.CountJobs(0, 1)
				continue
			}
			if firstGroup := i == 0 || all.Results[i-1].ID != c.ID; firstGroup {
				in.CountJobs(1, 0)
			}
			in.JobCells(c.Key).AddTo(w)
			w.Int(c.Submits)
		}
	})
}
