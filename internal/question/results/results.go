// Package results is the main job's question: the size of each selected job's largest stage.
package results

import (
	"io"
	"iter"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/output/table"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/transforms/stages"
)

func init() { question.Register[Question]() }

// Question writes a row for each job with a SUBMIT: as a tuple by default, or as CSV where jobs have names.
type Question struct{}

// Check takes any format.
func (Question) Check(question.Settings) error { return nil }

// Needs nothing but the stages.
func (Question) Needs(q stages.Query) stages.Query {
	q.Pauses = false
	return q
}

// Rows is the max-count combine.
func (Question) Rows(s beam.Scope, _ stages.Query, jobs beam.PCollection) beam.PCollection {
	return stages.Largest(s, jobs)
}

// Render writes the table. A count of 0 only says that its job is selected.
func (Question) Render(w io.Writer, in *question.Input, rows iter.Seq[job.Counts]) error {
	usual := table.Tuple
	if in.Stats.Named {
		usual = table.CSV
	}
	if in.Stats.Named && in.Format == table.Tuple {
		return question.ErrNamedTuples
	}
	var all job.Counts
	for counts := range rows {
		all.Add(counts)
	}
	all.KeepHighest()
	publish.SortByJob(in.Stats, all.Results, func(r datatypes.Result) datatypes.JobID { return r.Job })

	t := in.NewTable(usual, in.JobColumn(), table.Ints("submits"))
	for _, r := range all.Results {
		if r.Submits == 0 {
			all.WithoutSubmit++
			continue
		}
		t.Job(r.Job)
		t.Int(r.Submits)
	}
	in.CountJobs(t.Rows(), all.WithoutSubmit)
	return t.Finish(w)
}
