package traceio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/jobs/digest"
	"example.com/jobstages/internal/jobs/history"
	"example.com/jobstages/internal/output/explain"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/output/report"
)

func init() {
	beam.RegisterDoFn(&writeExplanationFn{})
	beam.RegisterDoFn(&writeReportFn{})
	register.Iter1[digest.Digest]()
}

// WriteExplanation writes the text about q's job.
//
// It takes a PCollection<history.Job> of that job or none, and a PCollection<publish.Tally>.
func WriteExplanation(s beam.Scope, t publish.Target, q batch.Query, jobs, tallies beam.PCollection) {
	writeOnce(s.Scope("traceio.WriteExplanation"), &writeExplanationFn{Target: t, Query: q}, jobs, tallies)
}

type writeExplanationFn struct {
	Target publish.Target
	Query  batch.Query
}

func (fn *writeExplanationFn) ProcessElement(ctx context.Context, _ []byte, next func(*history.Job) bool, tallies func(*publish.Tally) bool) error {
	return fn.Target.Commit(ctx, tallies, func(t *publish.Tally, _ *datatypes.Summary) ([]byte, error) {
		e := explain.Case{Job: history.Job{ID: *fn.Query.Job}, Gap: fn.Query.Gap, EndedBy: fn.Query.EndedBy, Edge: t.Edge(), TaskRows: t.SelectedRows}
		for _, job := range collect(next) {
			e.Job = job
		}
		return []byte(e.Text()), nil
	})
}

// WriteReport writes the HTML page.
//
// It takes a PCollection<digest.Digest> of at most one element, and a PCollection<publish.Tally>.
func WriteReport(s beam.Scope, t publish.Target, settings report.Settings, digests, tallies beam.PCollection) {
	writeOnce(s.Scope("traceio.WriteReport"), &writeReportFn{Target: t, Settings: settings}, digests, tallies)
}

type writeReportFn struct {
	Target   publish.Target
	Settings report.Settings
}

func (fn *writeReportFn) ProcessElement(ctx context.Context, _ []byte, next func(*digest.Digest) bool, tallies func(*publish.Tally) bool) error {
	return fn.Target.Commit(ctx, tallies, func(t *publish.Tally, s *datatypes.Summary) ([]byte, error) {
		sum := digest.New(fn.Settings.Params)
		for one := (digest.Digest{}); next(&one); {
			sum.Add(one)
		}
		s.Jobs, s.JobsWithoutSubmit = sum.Jobs, sum.JobsWithoutSubmit
		return report.Page(fn.Settings, sum, t, s)
	})
}
