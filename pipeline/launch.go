package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/runners/submit"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/pipeline/runner"
)

// runBatch plans a job, has build make its graph, runs that, and collects the summary.
func runBatch(ctx context.Context, c Config, build func(beam.Scope, *plan)) (*datatypes.Summary, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	inProcess := c.Runner.Can().InProcess
	if !inProcess && (c.Output == "" || store.IsStream(c.Output)) {
		return nil, fault.Config(errors.New("--output must name a file when the workers are other processes"))
	}
	p, err := newPlan(ctx, c)
	if err != nil {
		return nil, err
	}

	launcher := &publish.Launcher{}
	if c.Progress != nil {
		var read atomic.Int64
		launcher.Progress = func(bytes int64) { c.Progress(read.Add(bytes), p.bytes) }
	}
	id, done := publish.Launchers.Open(launcher)
	defer done()
	p.read.Launcher, p.target.Launcher = id, id
	if !inProcess && c.Runner.Waits() {
		p.target.Receipt = store.Beside(p.target.Output, id)
	}

	submit.Init()
	graph, root := beam.NewPipelineWithRoot()
	build(root, p)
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
		return nil, fault.Find(err)
	case inProcess:
		return nil, errors.New("the runner reported success, but the job wrote nothing")
	}
	summary, err := p.target.TakeReceipt(ctx)
	if err != nil && store.IsRemote(p.target.Receipt) {
		// All machines see the same bucket, so the runner's word stands.
		c.Runner.Notef("jobstages: warning: the job is done, but it left no summary: %v", err)
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the job is done, but its summary is out of reach; do the workers see the same files? (%w)", err)
	}
	return &summary, nil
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
