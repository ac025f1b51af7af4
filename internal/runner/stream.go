package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/jobstages/internal/runner/flink"
	"example.com/jobstages/internal/sdk/fault"
)

const (
	// statusTimeout is how long the final status may lag behind the end of time on Flink.
	statusTimeout = 30 * time.Second
	// finishTries is how often ending a flushed job is tried. A worker that dies meanwhile undoes one try.
	finishTries = 5
)

// stream is a streaming job on Flink, as the process that submitted it sees it.
type stream struct {
	Runner
	job     Job
	onFlink flink.Job
	saved   *savedState // nil without checkpoints
	// endOfTime is since when Flink has had every step at the end of time, or zero.
	endOfTime time.Time
}

// watch stays with the stream until it has flushed, is stopped, or may be left.
func (s *stream) watch(ctx context.Context) error {
	uncancelled := context.WithoutCancel(ctx)
	if err := s.recordID(uncancelled); err != nil {
		return errors.Join(err, s.onFlink.Abandon(ctx))
	}

	var finished bool
	var finishErr error
	tries := 0
	err := s.onFlink.Watch(ctx, s.job.Link, s.noteRestart, func() bool {
		if !s.flushed(ctx) {
			return s.Detach
		}
		tries++
		finishErr = s.onFlink.Finish(uncancelled, s.scratch())
		finished = finishErr == nil || tries == finishTries
		return finished
	})
	switch {
	case finished && finishErr != nil:
		return errors.Join(finishErr, s.onFlink.Abandon(ctx))
	case finished, tries > 0 && err == nil:
		return s.checkFlush(uncancelled)
	case ctx.Err() != nil && s.saved == nil:
		return errors.Join(ctx.Err(), s.onFlink.Abandon(ctx))
	case ctx.Err() != nil:
		return errors.Join(ctx.Err(), s.stopOnInterrupt(uncancelled))
	case errors.Is(err, flink.ErrNoStart):
		return s.saved.withSnapshot(err)
	case err != nil:
		return err
	case s.Detach:
		s.Notef("The job is running. To stop it: %s", stopLine(s.saved.dir))
	case s.wroteFlush(uncancelled):
		return nil // Stop came between the flush and this process's seeing it.
	default:
		s.Notef("The job was stopped with a savepoint.")
	}
	return ErrNotWaited
}

// recordID stores the job's ID for those who must find it later.
func (s *stream) recordID(ctx context.Context) error {
	if s.saved != nil {
		s.saved.record.JobID = s.onFlink.ID
		if err := s.saved.record.Write(ctx, s.saved.dir); err != nil {
			return err
		}
	}
	if s.job.Started == nil {
		return nil
	}
	return s.job.Started(string(s.onFlink.Cluster), s.onFlink.ID)
}

// scratch is where Flink writes the savepoint that ends a flushed job, and removes it.
func (s *stream) scratch() string {
	if s.saved == nil {
		return "file:///tmp"
	}
	return s.saved.uri()
}

func (s *stream) wroteFlush(ctx context.Context) bool {
	_, flushed := finalFlush(ctx, s.job.Output, s.job.Run)
	return flushed
}

// flushed reports whether the job has no work left. Flink's answer alone will not do at first: it may
// be from before a restart, and ending the job then would cut the repeated work short.
func (s *stream) flushed(ctx context.Context) bool {
	if reached, _ := s.onFlink.Flushed(ctx); !reached {
		s.endOfTime = time.Time{}
		return false
	}
	s.endOfTime = cmp.Or(s.endOfTime, time.Now())
	return s.job.Output == "" || s.wroteFlush(ctx) || time.Since(s.endOfTime) > statusTimeout
}

// checkFlush keeps a job that ended without its final flush from passing for a success.
func (s *stream) checkFlush(ctx context.Context) error {
	switch {
	case s.job.Output == "" || s.wroteFlush(ctx):
		return nil
	case s.saved.restores():
		return fault.Errorf("the job ended without a final status in %s; was %s taken after the stream's final flush? Then start afresh with an empty {checkpoint_dir}", s.job.Output, s.saved.restoreFrom)
	}
	return fmt.Errorf("the job ended without a final status in %s; do the workers see the same files?", s.job.Output)
}

// stopOnInterrupt ends the job in any case, since its workers may be about to end with this process.
func (s *stream) stopOnInterrupt(ctx context.Context) error {
	s.progressf("Stopping with a savepoint.")
	stopped, err := s.saved.stop(ctx, s.onFlink)
	if err != nil && stopped.Snapshot == "" {
		s.Notef("Cancelling the job without a savepoint, since %s", fault.Of(err).AsFlags())
		stopped, err = s.saved.cancel(ctx, s.onFlink)
	}
	if stopped.Snapshot != "" {
		s.Notef("To resume: %s", cmp.Or(stopped.Resume, "restore from "+stopped.Snapshot))
	}
	return err
}
