package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/outbox"
)

// Follow runs a stream that has claimed its folder, and returns the state that it leaves the job in. If ctx
// ends, the job flushes, or stops with a savepoint if it keeps checkpoints, and the error wraps ctx's.
func (s *Submission) Follow(ctx context.Context, p *beam.Pipeline, claim *outbox.Claim) (outbox.State, error) {
	s.claim = claim
	lasting := context.WithoutCancel(ctx)
	jobCtx, cancel := context.WithCancel(lasting)
	defer cancel()
	stopErr := make(chan error, 1)
	ignoreInterrupt := context.AfterFunc(ctx, func() { stopErr <- s.interrupt(lasting, cancel) })

	err := s.execute(jobCtx, p)
	interrupted := !ignoreInterrupt()
	switch {
	case errors.Is(err, ErrNotWaited) && s.Detach:
		return outbox.Running, nil
	case errors.Is(err, ErrNotWaited):
		return outbox.Stopped, nil
	}
	err = s.finalError(lasting, err)
	state := s.stateAfter(lasting, err)
	if interrupted {
		if !errors.Is(err, ctx.Err()) {
			err = errors.Join(ctx.Err(), err)
		}
		err = errors.Join(err, <-stopErr)
	}
	return state, err
}

// interrupt stops the source where it can, since cancelling the job flushes nothing.
func (s *Submission) interrupt(ctx context.Context, cancelJob func()) error {
	if s.checkpointing() {
		cancelJob() // That stops it with a savepoint, which keeps what is pending.
		return nil
	}
	if err := s.claim.Stop(ctx); err != nil {
		cancelJob()
		return fmt.Errorf("pending results were not written: %w", err)
	}
	return nil
}

// finalError judges a stream that has ended. Success takes both the runner's word and the writer's final status.
func (s *Submission) finalError(ctx context.Context, runnerErr error) error {
	cause := s.job.Link.Cause(ctx)
	switch {
	case errors.Is(runnerErr, context.Canceled):
		return runnerErr
	case cause != nil && (runnerErr != nil || !s.Recovers()):
		return cause
	case runnerErr != nil:
		return runnerErr
	case !s.claim.Status(ctx).Finished:
		return cmp.Or(cause, s.missing("final status"))
	}
	return nil
}

// missing is the error of a stream that should have written a status by now.
func (s *Submission) missing(status string) error {
	hint := fault.Messagef("do the workers see the same files?")
	if s.saved.restores() {
		hint = fault.Messagef("was %s taken after the stream's final flush? Then start afresh with an empty {checkpoint_dir}", s.saved.restoreFrom)
	}
	return fault.Errorf("the job wrote no %s to %s; %s", status, s.job.Output, hint)
}

func (s *Submission) stateAfter(ctx context.Context, err error) outbox.State {
	if err == nil {
		return outbox.Finished
	}
	if s.onFlink.ID != "" && !s.Can().InProcess {
		// A job that this process has merely lost sight of keeps its folder.
		if running, unknown := s.onFlink.Running(ctx); running || unknown != nil {
			return outbox.Running
		}
	}
	if errors.Is(err, context.Canceled) && s.checkpointing() {
		return outbox.Stopped
	}
	return outbox.Failed
}
