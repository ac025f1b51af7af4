package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.com/jobstages/internal/runner/flink"
	"example.com/jobstages/internal/sdk/fault"
)

const (
	// statusTimeout is how long a status may take to show: the first once all tasks are at work, and the
	// final one once Flink has every step at the end of time.
	statusTimeout = time.Minute
	// finishTries is how often ending a flushed job is tried. A worker that dies meanwhile undoes one try.
	finishTries = 5
)

// watchStream stays with a stream on Flink until it has flushed, is stopped, or may be left.
func (s *Submission) watchStream(ctx context.Context) error {
	lasting := context.WithoutCancel(ctx)
	if err := s.recordID(lasting); err != nil {
		return errors.Join(err, s.onFlink.Cancel(ctx))
	}

	// working and endOfTime are since when the job has been seen so.
	var working, endOfTime time.Time
	var finishErr error
	tries := 0
	err := s.onFlink.Watch(ctx, s.job.Link, s.noteRestart, func() bool {
		status := s.claim.Status(ctx)
		working = cmp.Or(working, time.Now())
		if reached, _ := s.onFlink.Flushed(ctx); !reached {
			endOfTime = time.Time{}
			return s.Detach && (status.AtWork() || time.Since(working) > statusTimeout)
		}
		// Flink's answer alone will not do at first: it may be from before a restart, and ending the
		// job then would cut the repeated work short.
		endOfTime = cmp.Or(endOfTime, time.Now())
		if !status.Finished && time.Since(endOfTime) <= statusTimeout {
			return false
		}
		tries++
		finishErr = s.onFlink.Finish(lasting, s.scratch())
		return finishErr == nil || tries == finishTries
	})
	switch {
	case finishErr != nil && tries == finishTries:
		return errors.Join(finishErr, s.onFlink.Cancel(ctx))
	case err == nil && tries > 0:
		return nil
	case ctx.Err() != nil && s.saved == nil:
		return errors.Join(ctx.Err(), s.onFlink.Cancel(ctx))
	case ctx.Err() != nil:
		return errors.Join(ctx.Err(), s.stopOnInterrupt(lasting))
	case errors.Is(err, flink.ErrNoStart):
		return s.saved.withSnapshot(err)
	case err != nil:
		return err
	case s.Detach && !s.claim.Status(lasting).AtWork(): // Nobody else would notice that it reads nothing.
		return errors.Join(s.missing("status"), s.onFlink.Cancel(ctx))
	case s.Detach:
		s.Notef("The job is running. To stop it: %s", stopLine(s.saved.dir))
	case s.claim.Status(lasting).Finished:
		return nil // Stop came between the flush and this process's seeing it.
	default:
		s.Notef("The job was stopped with a savepoint.")
	}
	return ErrNotWaited
}

// recordID stores the job's ID for those who must find it later.
func (s *Submission) recordID(ctx context.Context) error {
	if s.saved != nil {
		s.saved.record.JobID = s.onFlink.ID
		if err := s.saved.record.Write(ctx, s.saved.dir); err != nil {
			return err
		}
	}
	if s.Can().InProcess {
		return nil
	}
	return s.claim.SetFlinkJob(ctx, s.onFlink.ID, string(s.onFlink.Cluster))
}

// scratch is where Flink writes the savepoint that ends a flushed job, and removes it.
func (s *Submission) scratch() string {
	if s.saved == nil {
		return "file:///tmp"
	}
	return s.saved.uri()
}

// stopOnInterrupt ends the job in any case, since its workers may be about to end with this process.
func (s *Submission) stopOnInterrupt(ctx context.Context) error {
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
