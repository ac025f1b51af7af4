package pipeline

import (
	"context"
	"errors"
	"fmt"

	"example.com/jobstages/internal/slurm"
	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/stream/webhook"
)

// helpers work beside a stream in the process that started it. Either may be nil.
type helpers struct {
	poller *slurm.Poller
	poster *outbox.Poster
}

func (f followRun) startHelpers(ctx context.Context, claim *outbox.Claim, hook *webhook.Hook) (h helpers, err error) {
	warn := claim.Warn
	if !f.runner.Can().InProcess {
		warn = func(text string) { f.runner.Notef("jobstages: warning: %s", text) }
	}
	if hook != nil {
		h.poster, err = claim.NewPoster(ctx, hook, warn)
	}
	if f.spec.Slurm && err == nil {
		h.poller, err = slurm.Poll(ctx, f.spec, warn)
	}
	return h, err
}

func (h helpers) update(s FollowStatus) {
	if h.poster != nil {
		h.poster.Update(s)
	}
}

// end returns an error for the work that is left to the next start.
func (h helpers) end(last FollowStatus) (err error) {
	if h.poller != nil {
		if failure := h.poller.Stop(); failure != nil {
			err = fmt.Errorf("the output lacks the latest jobs, since %w", failure)
		}
	}
	if h.poster != nil {
		err = errors.Join(err, h.poster.Close(last))
	}
	return err
}
