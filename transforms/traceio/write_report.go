package traceio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/digest"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/output/report"
	"example.com/jobstages/internal/store"
)

func init() {
	beam.RegisterDoFn(&writeReportFn{})
	register.Iter1[digest.Digest]()
}

// WriteReport writes the HTML page.
//
// It takes what stages.Digest returns for the same by, and the readers' tallies.
func WriteReport(s beam.Scope, f *Files, by string, digests, tallies beam.PCollection) {
	p, q := f.params, f.Query
	settings := report.Settings{
		Params: digest.Params{Gap: q.StageGap(), By: by}, EndedBy: q.Endings(), Dedup: q.Dedup,
		Year: p.Year, Layout: p.Layout, From: p.From, To: p.To, Rejects: p.Rejects != "",
		Trace: store.Abs(p.Trace), TaskInputs: absolute(p.TaskInputs), JobInputs: absolute(p.JobInputs),
	}
	writeOnce(s.Scope("traceio.WriteReport"), &writeReportFn{To: f.target, Settings: settings}, digests, tallies)
}

func absolute(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, store.Abs(path))
	}
	return all
}

type writeReportFn struct {
	To       publish.Target
	Settings report.Settings
}

func (fn *writeReportFn) ProcessElement(ctx context.Context, _ []byte, next func(*digest.Digest) bool, tallies func(*publish.Tally) bool) error {
	return fn.To.Commit(ctx, tallies, func(t *publish.Tally, s *datatypes.Summary) ([]byte, error) {
		sum := digest.New(fn.Settings.Params)
		for one := (digest.Digest{}); next(&one); {
			sum.Add(one)
		}
		s.Jobs, s.JobsWithoutSubmit = sum.Jobs, sum.JobsWithoutSubmit
		return report.Page(fn.Settings, sum, t, s)
	})
}
