package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/runner"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/spill"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/stages"
)

func (c Config) runner() runner.Runner { return runner.Runner(c.Runner) }

// needs is a question's Needs.
type needs func(stages.Query) stages.Query

// open fits the query, and the division of the input, to the runner.
func (c Config) open(ctx context.Context, s spec.Spec, needs needs, l batch.Launch) (*batch.Files, error) {
	const usualWorkers = 8
	can := c.runner().Can()
	if can.Spread {
		l.Workers = cmp.Or(max(c.Runner.Parallelism, int(c.Runner.Dataflow.NumWorkers), int(c.Runner.Dataflow.MaxNumWorkers), 0), usualWorkers)
	}
	l.FilesPerReader, l.SpillAt, l.Parts = c.filesPerReader, c.spillAt, c.parts
	query := needs(batch.QueryOf(s))
	query.SkipSessions = !can.Sessions
	return batch.Open(ctx, s, query, l)
}

// launch opens the files, has build make the graph, runs that, and collects the summary.
func (c Config) launch(ctx context.Context, s spec.Spec, needs needs, build func(beam.Scope, *batch.Files) error) (*datatypes.Summary, error) {
	r, lasting := c.runner(), context.WithoutCancel(ctx)
	if err := r.Check(false); err != nil {
		return nil, fault.Config(err)
	}
	l := batch.Launch{Link: launcher.New(), Progress: c.Progress, DryRun: r.Dataflow.DryRun, MayBeParts: c.inParts}
	defer l.Link.Close()
	output := s.Output
	if c.inParts {
		output = publish.SuccessFile(output)
	}
	if !r.Can().InProcess {
		if output == "" || store.IsStream(output) {
			return nil, fault.Configf("{output} must name a file when the workers are other processes")
		}
		if r.Waits() {
			l.SummaryFile = store.Beside(output, "summary-"+l.Link.Run)
			l.Link.ErrorFile = store.Beside(output, "error-"+l.Link.Run)
		}
	}
	if r.Can().Spread && r.Waits() && s.Rejects != "" && !store.IsStream(s.Rejects) {
		l.RejectsDir = store.Beside(s.Rejects, "rejects-"+l.Link.Run)
	}
	if s.Slurm {
		warnings, remove, err := c.askSlurm(ctx, &s, output)
		defer remove()
		if l.Warnings = warnings; err != nil {
			return nil, err
		}
	}
	files, err := c.open(ctx, s, needs, l)
	if err != nil {
		return nil, err
	}
	if l.RejectsDir != "" {
		if err := store.MakeFolder(l.RejectsDir); err != nil {
			return nil, err
		}
		defer store.RemoveFolder(lasting, l.RejectsDir) //nolint:errcheck // It is hidden, and no other run has its name.
	}
	if c.inParts && r.Waits() {
		defer files.Target.EndParts(lasting)
	}
	submit.Init()
	graph, root := beam.NewPipelineWithRoot()
	if err := build(root, files); err != nil {
		return nil, err
	}
	return c.conclude(ctx, l, r.Execute(ctx, graph, runner.Job{Name: "jobstages", Link: l.Link}))
}

// conclude says how a run ended. Success needs both the runner's word and the writer's summary: a runner
// may report a failed job as done, and may run the writer after another step has failed.
func (c Config) conclude(ctx context.Context, l batch.Launch, runErr error) (*datatypes.Summary, error) {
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
