package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/runners/submit"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/pipeline/runner"
	"example.com/jobstages/transforms/dedup"
	"example.com/jobstages/transforms/stages"
)

// Follow runs the main job over files that keep arriving, and returns its last status.
//
// It ends when the input has been idle for c.StopWhenIdle, or when ctx ends. In both cases it first
// writes all that is pending, unless the job has checkpoints to go on from. After ctx has ended,
// the error wraps ctx's.
func Follow(ctx context.Context, c FollowConfig) (FollowStatus, error) {
	if err := c.Check(); err != nil {
		return FollowStatus{}, err
	}
	f := following{FollowConfig: c.complete(), run: rand.Text()}
	if err := f.prepare(ctx); err != nil {
		return FollowStatus{}, err
	}
	submit.Init()
	p, s := beam.NewPipelineWithRoot()
	if err := f.build(s); err != nil {
		return FollowStatus{}, err
	}
	monitor := f.monitor(ctx)
	err := f.execute(ctx, p)
	return monitor.close(), err
}

// following is one submission of the streaming job.
type following struct {
	FollowConfig
	run string
}

func (f following) folder() outbox.Folder { return outbox.Folder(f.Output) }

// build adds the streaming graph. The names of its scopes and DoFns identify the state in savepoints.
func (f following) build(s beam.Scope) error {
	batches, updates := f.readSource(s)
	out, err := f.track(s, batches)
	if err != nil {
		return err
	}
	out.Source = updates
	outbox.Write(s, outbox.Params{Folder: f.folder(), Run: f.run, Rejects: f.Rejects}, out)
	return nil
}

// track adds the part of the graph that lies between the files.
func (c FollowConfig) track(s beam.Scope, batches beam.PCollection) (out outbox.Inputs, err error) {
	fresh, reports, err := dedup.Stream(s, dedup.Params{Range: c.DedupRange, KeepUndated: true}, batches)
	if err != nil {
		return out, err
	}
	out.Dedup = reports
	out.Results, out.Forgotten, err = stages.Track(s, stages.TrackParams{Gap: c.Gap, Range: c.DedupRange, ForgetAfter: c.ForgetAfter}, fresh)
	return out, err
}

// prepare refuses what would fail later, when the operator may no longer be looking.
func (f following) prepare(ctx context.Context) error {
	if err := f.checkSource(ctx); err != nil {
		return err
	}
	if err := f.folder().Claim(ctx, outbox.Settings{Gap: f.Gap.String(), EndedBy: f.EndedBy.String()}); err != nil {
		return err
	}
	if f.Rejects == "" {
		return nil
	}
	return publish.AddRejects(ctx, f.Rejects)
}

// execute runs the job. Cancelling it would flush nothing, so the end of ctx stops the source instead.
func (f following) execute(ctx context.Context, p *beam.Pipeline) error {
	lasting := context.WithoutCancel(ctx)
	jobCtx, cancel := context.WithCancel(lasting)
	defer cancel()
	asked := make(chan error, 1)
	spare := context.AfterFunc(ctx, func() {
		var err error
		if f.Runner.Checkpointing() {
			cancel() // The runner stops with a savepoint, which keeps what is pending.
		} else if err = f.folder().Stop(lasting); err != nil {
			err = fmt.Errorf("pending results were not written: %w", err)
			cancel()
		}
		asked <- err
	})

	err := fault.Find(f.Runner.Execute(jobCtx, p, runner.Job{Name: "jobstages-follow", Streaming: true, Settings: map[string]string{
		"gap": f.Gap.String(), "ended_by": f.EndedBy.String(), "dedup_range": f.DedupRange.String(),
	}}))
	if errors.Is(err, runner.ErrNotWaited) {
		spare()
		return nil
	}
	if !spare() {
		if !errors.Is(err, ctx.Err()) {
			err = errors.Join(ctx.Err(), err)
		}
		err = errors.Join(err, <-asked)
	}
	// A request that stays behind does no harm: the next start takes it back.
	_ = f.folder().Resume(lasting)
	return err
}
