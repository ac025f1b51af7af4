// Package report is the command report: one HTML page with its charts' code embedded.
package report

import (
	"cmp"
	"io"
	"iter"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/transforms/stages"
)

func init() { question.Register[Question]() }

// Question writes the page.
type Question struct {
	// By is what the charts are split by, or empty.
	By string
}

// Check refuses a format, and an unknown By.
func (r Question) Check(s question.Settings) error {
	return cmp.Or(question.CheckNoTable(s), fault.Config(digest.CheckBy(r.By)))
}

// Needs the tasks, all events and the pauses, and the attributes to split by one.
func (r Question) Needs(q stages.Query) stages.Query {
	q.Tasks, q.AllEvents, q.Pauses = true, true, true
	q.Attributes = q.Attributes || (r.By != "" && r.By != digest.ByOutcome)
	return q
}

// Rows is one digest of all jobs.
func (r Question) Rows(s beam.Scope, q stages.Query, jobs beam.PCollection) beam.PCollection {
	return stages.Digest(s, q, r.By, jobs)
}

// Render writes the page.
func (r Question) Render(w io.Writer, in *question.Input, rows iter.Seq[digest.Digest]) error {
	sum := digest.New(digest.Params{Gap: in.Query.StageGap(), By: r.By})
	for one := range rows {
		sum.Add(one)
	}
	in.CountJobs(sum.JobsWithSubmit(), sum.JobsWithoutSubmit)
	page, err := newReport(in, &sum).html()
	if err == nil {
		_, err = w.Write(page)
	}
	return err
}
