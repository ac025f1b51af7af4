package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/runners/submit"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/pipeline/runner"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

// runBatch opens the files, has build make the graph, runs that, and collects the summary.
func runBatch(ctx context.Context, c Config, q stages.Query, build func(beam.Scope, *traceio.Files)) (*datatypes.Summary, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	inProcess := c.Runner.Can().InProcess
	if !inProcess && (c.Output == "" || store.IsStream(c.Output)) {
		return nil, fault.Config(errors.New("--output must name a file when the workers are other processes"))
	}
	launcher := &publish.Launcher{Progress: c.Progress, DryRun: c.Runner.Dataflow.DryRun, FilesPerGroup: c.filesPerGroup, SpillAt: c.spillAt}
	launched, done := launcher.Start(ctx)
	defer done()
	if !inProcess && c.Runner.Waits() {
		launcher.Receipt = store.Beside(store.Abs(c.Output), string(launcher.ID))
	}
	files, err := traceio.Open(launched, c.files(), q)
	if err != nil {
		return nil, err
	}
	var earlier time.Time
	if launcher.Receipt != "" {
		earlier, _ = store.Modified(ctx, c.Output) // It stays zero if there is no earlier output.
	}

	submit.Init()
	graph, root := beam.NewPipelineWithRoot()
	build(root, files)
	err = c.Runner.Execute(ctx, graph, runner.Job{Name: "jobstages"})

	// Once the output has been replaced the run has succeeded, even if it was interrupted just after.
	switch outcome := launcher.Outcome.Load(); {
	case outcome != nil && (c.Output != "" || ctx.Err() == nil):
		return &outcome.Summary, c.print(outcome.Unwritten)
	case errors.Is(err, runner.ErrNotWaited):
		return nil, nil
	case ctx.Err() != nil && c.Runner.Can().Spread && errors.Is(err, ctx.Err()):
		return nil, err // It says so if the job could not be cancelled.
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, err
	case inProcess:
		return nil, errors.New("the runner reported success, but the job wrote nothing")
	}
	return c.collect(ctx, launcher, earlier)
}

// collect gets the summary from workers in other processes. The runner's word is not enough: the output
// must be there, and must not be the one that was written at the earlier time.
func (c Config) collect(ctx context.Context, launcher *publish.Launcher, earlier time.Time) (*datatypes.Summary, error) {
	summary, noSummary := launcher.TakeReceipt(ctx)
	switch written, err := store.Modified(ctx, c.Output); {
	case err != nil:
		return nil, fmt.Errorf("the job is done, but its result %s is not there; do the workers see the same files? (%w)", c.Output, err)
	case noSummary == nil:
		return &summary, nil
	case written.Equal(earlier):
		return nil, fmt.Errorf("the job is done, but it did not replace %s; do the workers see the same files?", c.Output)
	}
	c.Runner.Notef("jobstages: warning: the job is done, but it left no summary: %v", noSummary)
	return nil, nil
}

func (c Config) print(output []byte) error {
	var w io.Writer = os.Stdout
	if c.Writer != nil {
		w = c.Writer
	}
	if len(output) == 0 {
		return nil
	}
	if _, err := w.Write(output); err != nil {
		return fmt.Errorf("cannot write the result: %w", err)
	}
	return nil
}
