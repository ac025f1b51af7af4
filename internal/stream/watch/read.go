package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"example.com/jobstages/internal/input/unpack"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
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
func (f *feed) Read(ctx context.Context, poll *source.Poll) error {
	if len(f.unpeeked) == 0 {
		next := f.queue[0]
		f.queue = f.queue[1:]
		if next.tailed {
			return f.readTail(ctx, poll, next)
		}
		return f.read(ctx, poll, next)
	}
	some := f.unpeeked[:min(len(f.unpeeked), peeksAtOnce)]
	var peeks sync.WaitGroup
	for _, file := range some {
		peeks.Go(func() { f.peek(ctx, file, poll.Oldest()) })
	}
	peeks.Wait()
	f.unpeeked = f.unpeeked[len(some):]
	if len(f.unpeeked) == 0 {
		f.classify()
	}
	return nil
}

// peek finds a file's first row and its start, of which oldest is the least. A file with no start goes first.
func (f *feed) peek(ctx context.Context, file *file, oldest datatypes.Micros) {
	ctx, enough := context.WithCancel(ctx)
	defer enough()
	options := f.params.Options(f.table)
	options.KeepGoing = options.KeepGoing || file.tailed // It may end in half a row.
	file.start, file.firstRow, file.peeked = 0, 0, true
	times := 0
	// Errors are for the real reading to report.
	_, _ = input.Read(ctx, []store.File{file.File}, options, func(b *rows.Block) {
		for row, t := range b.Times {
			if file.firstRow == 0 {
				file.firstRow = hashOf(fmt.Sprint(source.Event(nil, b.Event(row))))
			}
			if t >= oldest && t.InTrace() {
				file.start = min(cmp.Or(file.start, t), t)
				times++
			}
		}
		if times >= peekRows {
			enough()
		}
	})
	file.old = f.oldRows(file)
}

// oldRows finds the rows of a file that were read before. With the same first row it has only grown. If it
// was rewritten, the times of its earlier rows are all there is to go by.
func (f *feed) oldRows(file *file) (old source.OldRows) {
	for m := range f.marks.all { // A copy or a rotation may have it under another name.
		if m.firstRow == file.firstRow && m.firstRow != 0 {
			old.Count = max(old.Count, m.rows)
		} else if m.file == file.pathHash && m.rows > 0 {
			old.First, old.Last = m.first, m.last
		}
	}
	return old
}

// newDelivery returns one for a file's rows after those that are skipped.
func (f *feed) newDelivery(poll *source.Poll, file *file, skipped int64) *source.Delivery {
	delivery := poll.NewDelivery(f.table)
	delivery.Old = file.old
	delivery.Old.Count -= skipped
	return delivery
}

// read takes one file, or notes why it must wait. Nothing of it is emitted unless all of it can be read.
func (f *feed) read(ctx context.Context, poll *source.Poll, file *file) error {
	delivery := f.newDelivery(poll, file, 0)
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
		m := mark{file: file.pathHash, firstRow: file.firstRow}
		m.count(report)
		f.marks.put(m, false)
	case errors.Is(err, unpack.ErrCutShort) || errors.Is(err, errHalfRow) || input.CutInLastRow(ctx, file.File, err):
		poll.Warnf("%v; waiting for the rest, and counting none of it yet", err)
		f.markStuck(file, cutShort)
	case input.Passing(ctx, file.File, err):
		file.peeked = false
		f.retryLater(poll, file, err)
	default:
		return err
	}
	return nil
}

func (f *feed) retryLater(poll *source.Poll, file *file, err error) {
	if !file.failed {
		poll.Warnf("%v; trying again", err)
	}
	file.since, file.failed = poll.Now(), true
	f.markStuck(file, unreadable)
}

func (f *feed) markStuck(file *file, state fileState) {
	file.state = state
	f.stuck = append(f.stuck, file.Name)
}

func (f *feed) scan(ctx context.Context, file *file, delivery *source.Delivery) (input.Report, error) {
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
