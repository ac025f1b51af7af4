package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/runner"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spill"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

func (c Config) runner() runner.Runner { return runner.Runner(c.Runner) }

// launch opens the files, has build make the graph, runs that, and collects the summary.
func launch(ctx context.Context, c Config, q stages.Query, build func(beam.Scope, *traceio.Files) error) (*datatypes.Summary, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	l := traceio.Launch{Link: launcher.New(), Progress: c.Progress, DryRun: c.Runner.Dataflow.DryRun}
	defer l.Link.Close()
	if !c.runner().Can().InProcess {
		if c.Output == "" || store.IsStream(c.Output) {
			return nil, fault.Configf("{output} must name a file when the workers are other processes")
		}
		if c.runner().Waits() {
			l.SummaryFile = store.Beside(store.Abs(c.Output), "summary-"+l.Link.Run)
			l.Link.ErrorFile = store.Beside(store.Abs(c.Output), "error-"+l.Link.Run)
		}
	}
	files, err := l.Open(ctx, c.files(), q)
	if err != nil {
		return nil, err
	}
	submit.Init()
	graph, root := beam.NewPipelineWithRoot()
	if err := build(root, files); err != nil {
		return nil, err
	}
	return c.conclude(ctx, l, c.runner().Execute(ctx, graph, runner.Job{Name: "jobstages", Link: l.Link}))
}

// conclude says how a run ended. Success needs both the runner's word and the writer's summary: a runner
// may report a failed job as done, and may run the writer after another step has failed.
func (c Config) conclude(ctx context.Context, l traceio.Launch, runErr error) (*datatypes.Summary, error) {
	outcome, cause := publish.OutcomeOf(l.Link), l.Link.Cause(ctx)
	switch interrupted := ctx.Err() != nil; {
	case errors.Is(runErr, runner.ErrNotWaited):
		return nil, nil
	case interrupted && outcome != nil && cause == nil && c.Output != "":
		return &outcome.Summary, nil // The interrupt came after the output was replaced.
	case interrupted && c.runner().Can().Spread && errors.Is(runErr, ctx.Err()):
		return nil, runErr // It says so if the job could not be cancelled.
	case interrupted:
		return nil, ctx.Err()
	case runErr != nil:
		return nil, runErr
	case l.SummaryFile != "":
		summary, err := publish.TakeSummary(ctx, l.SummaryFile)
		if err != nil {
			return nil, cmp.Or(cause, fmt.Errorf("the runner reported success, but the job left no sign that it wrote %s; do the workers see the same files? (%w)", c.Output, err))
		}
		return summary, nil
	case outcome == nil:
		return nil, cmp.Or(cause, errors.New("the runner reported success, but the job wrote nothing"))
	}
	return &outcome.Summary, c.print(outcome.Output)
}

// print writes an output that has no file.
func (c Config) print(output *spill.Buffer) error {
	if c.Output != "" {
		return nil
	}
	defer output.Close()
	if c.Writer == nil {
		c.Writer = os.Stdout
	}
	if err := output.CopyTo(c.Writer); err != nil {
		return fmt.Errorf("cannot write the result: %w", err)
	}
	return nil
}
