package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/runner"
	"example.com/jobstages/internal/runner/flink"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/words"
)

// ending is what has become of a job when its launcher is done with it.
type ending int

const (
	flushed ending = iota
	stopped        // with a savepoint
	failed
	stillRunning
)

// run executes the job while it watches the status, and then records how the job ended.
func (f followRun) run(ctx context.Context, p *beam.Pipeline, claim *outbox.Claim) (FollowStatus, error) {
	lasting := context.WithoutCancel(ctx)
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	monitor := f.monitor(lasting, claim, interrupt)
	end, err := f.execute(ctx, p, claim)
	status, printErr := monitor.close()
	switch end {
	case stillRunning:
		claim.Leave()
		return status, err
	case stopped:
		_ = claim.SetEnded(lasting, nil) // A status that cannot be written has had its warning.
	case failed:
		_ = claim.SetEnded(lasting, err)
	}
	claim.Release(lasting)
	return status, cmp.Or(printErr, err)
}

func (f followRun) execute(ctx context.Context, p *beam.Pipeline, claim *outbox.Claim) (ending, error) {
	lasting := context.WithoutCancel(ctx)
	jobCtx, cancel := context.WithCancel(lasting)
	defer cancel()
	stopErr := make(chan error, 1)
	ignoreInterrupt := context.AfterFunc(ctx, func() { stopErr <- f.interrupt(lasting, claim, cancel) })

	var onFlink flink.Job
	job := f.job()
	if !f.runner().Can().InProcess {
		job.Started = func(master, id string) error {
			onFlink = flink.Job{Cluster: flink.Cluster(master), ID: id}
			return claim.SetFlinkJob(lasting, id, master)
		}
	}
	err := f.runner().Execute(jobCtx, p, job)
	interrupted := !ignoreInterrupt()
	switch {
	case errors.Is(err, runner.ErrNotWaited) && f.Runner.Detach:
		if err := f.awaitFirstStatus(ctx, onFlink); err != nil {
			return failed, err
		}
		return stillRunning, nil
	case errors.Is(err, runner.ErrNotWaited):
		return stopped, nil
	}
	err = f.finalError(lasting, claim, err)
	end := f.endingOf(lasting, err, onFlink)
	if interrupted {
		if !errors.Is(err, ctx.Err()) {
			err = errors.Join(ctx.Err(), err)
		}
		err = errors.Join(err, <-stopErr)
	}
	return end, err
}

func (f followRun) endingOf(ctx context.Context, err error, onFlink flink.Job) ending {
	if err == nil {
		return flushed
	}
	if onFlink.ID != "" {
		// A job that this process has merely lost sight of keeps its folder.
		if running, unknown := onFlink.Running(ctx); running || unknown != nil {
			return stillRunning
		}
	}
	if errors.Is(err, context.Canceled) && f.runner().Checkpointing() {
		return stopped
	}
	return failed
}

// dryRun has the runner show its request, and touches no folder.
func (f followRun) dryRun(ctx context.Context, p *beam.Pipeline) error {
	if err := f.runner().Execute(ctx, p, f.job()); !errors.Is(err, runner.ErrNotWaited) {
		return err
	}
	return nil
}

// interrupt stops the source where it can, since cancelling the job flushes nothing.
func (f followRun) interrupt(ctx context.Context, claim *outbox.Claim, cancelJob func()) error {
	if f.runner().Checkpointing() {
		cancelJob() // The runner stops with a savepoint, which keeps what is pending.
		return nil
	}
	if err := claim.Stop(ctx); err != nil {
		cancelJob()
		return fmt.Errorf("pending results were not written: %w", err)
	}
	return nil
}

// finalError judges a job that has ended. Success takes both the runner's word and the writer's final status.
func (f followRun) finalError(ctx context.Context, claim *outbox.Claim, runnerErr error) error {
	cause := f.link.Cause(ctx)
	switch {
	case errors.Is(runnerErr, context.Canceled):
		return runnerErr
	case cause != nil && (runnerErr != nil || !f.runner().Recovers()):
		return cause
	case runnerErr != nil:
		return runnerErr
	}
	switch s, _ := claim.Status(ctx); { // A status that cannot be read proves nothing.
	case s.Run != f.link.Run || !s.Finished:
		return cmp.Or(cause, fmt.Errorf("the runner reported success, but the job wrote no final status to %s", f.Output))
	case s.Unpublished > 0:
		return fault.Errorf("%s has all rows, but those of %s could not be sent to %s; the next start with {publish} sends them",
			f.Output, words.Count(s.Unpublished, "file"), f.Publish)
	}
	return nil
}

// firstStatusTimeout is how long a detached job whose tasks are all at work may take to write a status.
const firstStatusTimeout = time.Minute

// awaitFirstStatus cancels a detached job that shows no sign of reading, since nobody else would notice.
func (f followRun) awaitFirstStatus(ctx context.Context, onFlink flink.Job) error {
	if onFlink.ID == "" {
		return nil // Dataflow takes minutes to start its workers.
	}
	for end := time.Now().Add(firstStatusTimeout); time.Now().Before(end); {
		s, _ := f.folder().Status(ctx) // There is none at first.
		if s.Run == f.link.Run && s.State == outbox.Failed {
			return errors.Join(cmp.Or(f.link.Cause(ctx), errors.New(s.Error)), onFlink.Abandon(ctx))
		} else if s.Run == f.link.Run {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil // The job was to be left running, so an interrupt ends only the wait.
		case <-time.After(200 * time.Millisecond):
		}
	}
	hint := fault.Messagef("do the workers see the same files?")
	if from := f.Runner.Checkpoints.RestoreFrom; from != "" {
		hint = fault.Messagef("was %s taken after the stream's final flush? Then start afresh with an empty {checkpoint_dir}", from)
	}
	silent := fault.Errorf("the job wrote no status to %s, and was cancelled; %s", f.Output, hint)
	return errors.Join(cmp.Or(f.link.Cause(ctx), silent), onFlink.Abandon(ctx))
}
