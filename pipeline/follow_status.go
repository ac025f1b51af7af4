package pipeline

import (
	"cmp"
	"context"
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/runner"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/words"
)

// FollowStatus says how far a stream has come. It is the content of _status.json in the output folder, which
// docs/output-folder.md describes, but its Warnings are only those that are new since the last status. The
// counts, such as Results, Late and Tasks.Rows, run from the start of the stream, through any restores.
type FollowStatus = outbox.Status

// ErrIncomplete matches the error of a [Follow] that has made its final flush, or a [Collect] that has written its
// table, without some of the input: rows that came too late, or a file that was cut short or unreadable. It also
// matches if Slurm or the webhook was away at the end.
var ErrIncomplete = outbox.ErrIncomplete

// follow has the runner follow the stream, passes on each new status and its rows, and then records how the job
// has ended. It learns all that from the folder, which works wherever the job runs.
func (c FollowConfig) follow(ctx context.Context, p *beam.Pipeline, job *runner.Submission, claim *outbox.Claim, h helpers) (FollowStatus, error) {
	lasting := context.WithoutCancel(ctx)
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var state outbox.State
	var err, printErr error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		state, err = job.Follow(ctx, p, claim)
	}()

	var last FollowStatus
	for last = range claim.Statuses(lasting, ended) {
		h.update(last)
		if c.Print != nil && printErr == nil {
			printErr = claim.Print(lasting, c.Print, last)
		}
		if printErr != nil {
			interrupt()
		}
		if c.OnStatus != nil {
			c.OnStatus(last)
		}
	}
	if state == outbox.Finished && last.Unpublished > 0 {
		state = outbox.Failed
		err = errors.Join(err, fault.Errorf("%s has all rows, but those of %s could not be sent to %s; the next start with {publish} sends them",
			c.Output, words.Count(last.Unpublished, "file"), c.Publish))
	}
	left := h.end(last)
	claim.End(lasting, state, err)
	if state == outbox.Finished {
		if incomplete := errors.Join(outbox.Folder(paths.Abs(c.Output)).CheckComplete(lasting, last), left); incomplete != nil {
			err = incompleteError{incomplete, err}
		}
	}
	return last, cmp.Or(printErr, err)
}

// incompleteError reads as what is missing, and also wraps the interruption that asked for the flush, if any.
type incompleteError struct {
	error
	interruption error
}

func (e incompleteError) Is(target error) bool {
	return target == ErrIncomplete || errors.Is(e.interruption, target)
}
