package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

const (
	// peeksAtOnce hides the delay of a bucket's answers.
	peeksAtOnce = 8
	// peekRows is the number of rows with a time that a peek wants, so that they are not all outliers.
	peekRows = 200
)

var errHalfRow = errors.New("the file ends in half a row")

// Read is part of [source.Feed]. It reads no file before it knows where all that wait start.
func (f *Feed) Read(ctx context.Context, poll *source.Poll) error {
	if len(f.unpeeked) == 0 {
		next := f.queue[0]
		f.queue = f.queue[1:]
		return f.read(ctx, poll, next)
	}
	some := f.unpeeked[:min(len(f.unpeeked), peeksAtOnce)]
	var peeks sync.WaitGroup
	for _, file := range some {
		peeks.Go(func() { file.start, file.peeked = f.startOf(ctx, file.File, poll.Oldest()), true })
	}
	peeks.Wait()
	f.unpeeked = f.unpeeked[len(some):]
	if len(f.unpeeked) == 0 {
		f.classify()
	}
	return nil
}

// startOf returns the earliest time from oldest on, among the first of a file's rows that have such a
// time. A file with none has the start 0, and so goes first.
func (f *Feed) startOf(ctx context.Context, file store.File, oldest datatypes.Micros) (start datatypes.Micros) {
	ctx, enough := context.WithCancel(ctx)
	defer enough()
	seen := 0
	// Errors are for the real reading to report.
	_, _ = input.Read(ctx, []store.File{file}, f.params.Options(f.table), func(b input.Batch) {
		for _, row := range b.Rows {
			if row.Time >= oldest && row.Time.InTrace() {
				start = min(cmp.Or(start, row.Time), row.Time)
				seen++
			}
		}
		if seen >= peekRows {
			enough()
		}
	})
	return start
}

// read takes one file, or notes why it must wait. Nothing of it is emitted unless all of it can be read.
func (f *Feed) read(ctx context.Context, poll *source.Poll, file *file) error {
	delivery := poll.NewDelivery(f.table)
	file.fingerprint = fingerprintOf(file.File)
	report, err := f.scan(ctx, file, delivery)
	now, statErr := store.Stat(ctx, file.Path)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && errors.Is(statErr, fs.ErrNotExist):
		poll.Warnf("%s was removed before it could be read", file.Name)
		delete(f.files, file.Path)
	case statErr == nil && !file.same(now) && !f.closed:
		// It changed while it was read. The next listing finds it so, and lets it settle again.
		file.state, file.stillChanging, file.start = settling, true, 0
		f.settling++
	case err == nil:
		if _, err := poll.Accept(delivery, report); err != nil {
			return err
		}
		poll.State.Progress.Of(f.table).Files++
		file.state = done
		f.fingerprints = f.fingerprints.add(file.fingerprint)
	case errors.Is(err, input.ErrCutShort) || errors.Is(err, errHalfRow) || input.CutInLastRow(ctx, file.File, err):
		poll.Warnf("%v; waiting for the rest, and counting none of it yet", err)
		file.state = cutShort
		f.stuck = append(f.stuck, file.Name)
	case input.Passing(ctx, file.File, err):
		if !file.failed {
			poll.Warnf("%v; trying again", err)
		}
		file.state, file.since, file.failed, file.peeked = unreadable, poll.Now(), true, false
		f.stuck = append(f.stuck, file.Name)
	default:
		return err
	}
	return nil
}

func (f *Feed) scan(ctx context.Context, file *file, delivery *source.Delivery) (input.Report, error) {
	// A failure here shows in the reading too. If not, it costs a second reading at worst.
	file.fingerprint.checksum, _ = checksum(ctx, file.Path)
	reports, err := input.Read(ctx, []store.File{file.File}, f.params.Options(f.table), delivery.Add)
	if err != nil {
		return input.Report{}, err
	}
	r := reports[0]
	if last, ok := r.LastReject(); ok && input.EndsInLine(ctx, file.File, last.Line) {
		return r, fmt.Errorf("%s, line %d: %w (%s)", r.Name, last.Line, errHalfRow, last.Reason)
	}
	return r, nil
}
