package flink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/runner/submit"
)

const (
	// clusterTimeout is how long the cluster may stay silent, or take to cancel a job.
	clusterTimeout = time.Minute
	// failedStarts is the number of failures after which a stream that has never
	// worked is given up. Flink would restore a bad snapshot again for ever.
	failedStarts = 3
)

// ErrNoStart matches the error of a stream that never got to work.
var ErrNoStart = errors.New("the job could not start")

// Await returns the job of this name that is not among those that were there
// before. Beam's job server does not tell Flink's ID for a job.
func (c Cluster) Await(ctx context.Context, name string, before []Status) (Job, error) {
	job := Job{Cluster: c}
	err := poll(ctx, func() (bool, error) {
		jobs, _ := c.Jobs(ctx) // If the cluster stays away, the job server will say so.
		for _, s := range jobs {
			if s.Name == name && !slices.ContainsFunc(before, func(old Status) bool { return old.ID == s.ID }) {
				job.ID = s.ID
			}
		}
		return job.ID != "", nil
	})
	return job, err
}

// Watch follows a job until it has ended, or until reached reports true, which
// is asked while every task is at work, and is nil for a batch job. It calls
// note with the cause of each restart.
//
// It cancels a job that no restart can help: one whose DoFn has recorded an error on
// link, or a stream that has failed repeatedly without ever getting to work.
func (j Job) Watch(ctx context.Context, link launcher.Link, note func(string), reached func() bool) error {
	w := watch{job: j, link: link, note: note, worked: reached == nil}
	lastAnswer := time.Now()
	return poll(ctx, func() (bool, error) {
		status, err := j.Status(ctx)
		if err != nil {
			if time.Since(lastAnswer) < clusterTimeout {
				return false, nil
			}
			return false, fmt.Errorf("lost the cluster, and the job may still be running: %w", err)
		}
		lastAnswer = time.Now()
		switch status.State {
		case "":
			return false, errors.New("the cluster no longer knows the job: it was probably restarted")
		case Finished:
			return true, nil
		case Canceled:
			return false, submit.ErrCancelled
		}
		if err := w.fatalError(ctx, status); err != nil {
			return false, errors.Join(err, j.Cancel(ctx))
		}
		return reached != nil && status.Working() && reached(), nil
	})
}

type watch struct {
	job    Job
	link   launcher.Link
	note   func(string)
	worked bool
	noted  int64 // the time of the newest failure that note has had
}

// fatalError returns the reason to give the job up, if there is one.
func (w *watch) fatalError(ctx context.Context, status Status) error {
	w.worked = w.worked || status.Working()
	failures, err := w.job.Failures(ctx)
	if err != nil || len(failures) == 0 {
		return nil //nolint:nilerr // Flink answers from a cache, so the next round will have the cause.
	}
	if cause := w.link.Cause(ctx); cause != nil {
		return cause
	}
	newest := failures[0]
	switch {
	case !w.worked && (status.State == Failed || len(failures) >= failedStarts):
		return fmt.Errorf("%w: %s", ErrNoStart, newest.Cause())
	case status.State == Failed:
		return fmt.Errorf("the job failed: %s", newest.Cause())
	case newest.Timestamp > w.noted:
		w.noted = newest.Timestamp
		w.note(newest.Cause())
	}
	return nil
}
