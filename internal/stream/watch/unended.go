package watch

import (
	"context"
	"slices"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/stream/source"
)

// A last row with no line end may be half a row, however whole it looks. This file says how long it waits.

const (
	// lineEndTimeout is how long a file must stand still for its last row to be taken, or with Tail to be reported.
	lineEndTimeout = time.Minute
	// quoteTimeout is how long lines wait behind a quote that is open.
	quoteTimeout = 10 * time.Second
)

// requeue gives a file that goes on after its whole rows another turn.
func (f *feed) requeue(ctx context.Context, poll *source.Poll, file *file) {
	f.survey(ctx, file, poll.Oldest())
	file.state = ready
	at, _ := slices.BinarySearchFunc(f.queue, file, byStart)
	f.queue = slices.Insert(f.queue, at, file)
}

// awaitEnd lets the rest of a file wait, and keeps it from becoming too late meanwhile.
func (f *feed) awaitEnd(poll *source.Poll, file *file) {
	file.state, file.hold = unended, source.NoHold
	dedupRange := datatypes.MicrosOf(f.params.Spec.Range(poll.State.Progress.BatchLog))
	// A time far before all others in the file is one that lacks its last digits.
	if file.start != 0 && file.start.Plus(dedupRange) >= f.marks.byFile[file.pathHash].first {
		file.hold = file.start.Plus(dedupRange)
	}
	f.hold = min(f.hold, file.hold)
	if !file.isGood && !f.params.Spec.Stream.Tail && !f.closed { // It has settled so.
		f.reportUnended(poll, file)
	}
}

// isEnded reports whether a file's last row is to be taken as it stands. With Tail, a file that stands still is
// given up only when the log has gone on without it for the whole range, where waiting would hold back all results.
func (f *feed) isEnded(poll *source.Poll, file *file) bool {
	if f.closed && !f.resumes {
		return true
	}
	stoodStill := max(poll.Now().Sub(file.since), poll.Now().Sub(file.Modified)) >= lineEndTimeout
	return stoodStill && (!f.params.Spec.Stream.Tail || file.hold != 0 && file.hold < poll.State.Clocks[f.table].Now)
}

func (f *feed) quoteIsOverdue(poll *source.Poll, file *file) bool {
	return !file.openSince.IsZero() && poll.Now().Sub(file.openSince) >= quoteTimeout
}

// checkUnended ends a file's wait if that is due, and otherwise reports one that lasts.
func (f *feed) checkUnended(poll *source.Poll, file *file) {
	switch {
	case f.isEnded(poll, file) || f.quoteIsOverdue(poll, file):
		file.state = ready
	case file.hasRow && !file.overdue && poll.Now().Sub(file.since) >= lineEndTimeout:
		f.reportUnended(poll, file)
	}
}

func (f *feed) reportUnended(poll *source.Poll, file *file) {
	poll.Warnf("%s ends within a row; waiting for the rest", file.Name)
	file.overdue = true
	f.stuck = append(f.stuck, file.Name)
}
