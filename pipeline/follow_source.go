package pipeline

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/internal/stream/watch"
)

// readSource adds the source, which yields KV<string, dedup.Batch> and source.Update.
func (f following) readSource(s beam.Scope) (batches, updates beam.PCollection) {
	return watch.Read(s, f.files())
}

// checkSource refuses inputs that cannot be followed. It changes nothing.
func (f following) checkSource(ctx context.Context) error {
	return f.files().Check(ctx)
}

func (f following) files() watch.Params {
	return watch.Params{
		Params: source.Params{
			Run: f.run, Rejects: f.Rejects, StopFile: f.folder().StopFile(),
			Year: f.TraceYear, Layout: f.Layout, EndedBy: f.EndedBy,
			Gap: f.Gap, Range: f.DedupRange, StopWhenIdle: f.StopWhenIdle,
		},
		Inputs: [2][]string{f.TaskInputs, f.JobInputs}, Trace: f.Trace,
		Results: f.folder().ResultsPattern(), Settle: f.Settle,
	}
}
