package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

var errHalfRow = errors.New("the file ends in half a row")

// Read is part of [source.Feed]. It reads no file before it knows where all that wait start.
func (f *feed) Read(ctx context.Context, poll *source.Poll) error {
	if f.pending != nil {
		return f.handOver(ctx, poll, f.pending)
	}
	if len(f.unsurveyed) > 0 {
		f.surveySome(ctx, poll)
		return nil
	}
	next := f.queue[0]
	f.queue = f.queue[1:]
	switch {
	case next.hasRow:
		return f.readTail(ctx, poll, next)
	case next.tailed && !f.isEnded(poll, next):
		f.awaitEnd(poll, next)
		return nil
	}
	next.tailed = false
	return f.readWhole(ctx, poll, next)
}

// reading is what is taken of a file at once: all of it, or all whole rows from its position on.
type reading struct {
	file     *file
	options  input.Options
	delivery *source.Delivery
	summer   *summer
	report   input.Report
	// mark is the file's once all is handed over.
	mark mark
	// block is the one that is being added. In a text file, it is what the row with that line and text gives.
	block *rows.Block
	line  int64
	text  []byte
}

// newReading returns one that goes on from a mark.
func (f *feed) newReading(ctx context.Context, poll *source.Poll, file *file, from mark) *reading {
	r := &reading{file: file, options: f.params.Options(f.table), delivery: poll.NewDelivery(f.table), summer: from.resume(), mark: from}
	r.delivery.InParts, r.delivery.Origin = true, r.origin
	if file.earliest == 0 || file.earliest >= poll.Oldest() {
		return r
	}
	r.options.OnRow = func(line int64, text []byte) { r.line, r.text = line, append(r.text[:0], text...) }
	if readBefore := f.readBefore(ctx, poll, file); readBefore != nil {
		r.delivery.ReadBefore = func(number int64, t datatypes.Micros) bool { return readBefore(from.rows+number, t) }
	}
	return r
}

func (r *reading) add(b *rows.Block) {
	r.block = b
	r.delivery.Add(b)
	r.summer.add(b)
}

func (r *reading) origin(row int) (name string, line int64, text []byte) {
	if r.line > 0 {
		return r.file.Name, r.line, r.text
	}
	// Parquet has neither lines nor text.
	job := r.block.Values[0].Texts[row]
	if len(job) == 0 {
		job = fmt.Append(nil, int64(r.block.Jobs[row]))
	}
	return r.file.Name, r.summer.summary.rows + int64(row) + 1, fmt.Appendf(nil, "time %d, job %s", int64(r.block.Times[row]), job)
}

// handOver passes on what has been read, or its next part. The file counts as read only after the last.
func (f *feed) handOver(ctx context.Context, poll *source.Poll, r *reading) error {
	if _, err := poll.Accept(r.delivery, r.report); err != nil {
		return err
	}
	file, isFirst := r.file, r.mark.rows == 0
	m := r.mark
	m.summary = r.summer.finish()
	f.marks.putPartial(m, r.delivery.Rest())
	if r.delivery.Rest() != source.NoHold {
		f.pending = r
		return nil
	}
	f.pending, file.state = nil, done
	f.marks.put(m, false)
	if !file.tailed || isFirst && m.rows > 0 {
		poll.State.Progress.Of(f.table).Files++
	}
	if !file.tailed {
		f.fingerprints = f.fingerprints.add(file.fingerprint)
	} else if m.offset < file.contentSize {
		f.requeue(ctx, poll, file)
	}
	return nil
}

// readWhole takes one file, or notes why it must wait. Nothing of it is emitted unless all of it can be read.
func (f *feed) readWhole(ctx context.Context, poll *source.Poll, file *file) error {
	file.fingerprint = fingerprintOf(file.File)
	// A failure here shows in the reading too. If not, it costs a second reading at worst.
	file.fingerprint.checksum, _ = checksum(ctx, file.Path)
	r := f.newReading(ctx, poll, file, mark{file: file.fingerprint.id(), readAt: file.pathHash})
	err := r.scan(ctx)
	now, statErr := store.Stat(ctx, file.Path)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && errors.Is(statErr, fs.ErrNotExist):
		poll.Warnf("%s was removed before it could be read", file.Name)
		f.listAgain(file)
	case statErr == nil && !file.same(now) && !f.closed:
		f.listAgain(file)
	case err == nil:
		return f.handOver(ctx, poll, r)
	case errors.Is(err, unpack.ErrCutShort) || errors.Is(err, errHalfRow) || input.CutInLastRow(ctx, file.File, err):
		f.markCutShort(poll, file, fault.Errorf("%w, and none of the file counts yet", err))
	case input.Passing(ctx, file.File, err):
		f.retryLater(poll, file, err)
	default:
		return err
	}
	return nil
}

func (r *reading) scan(ctx context.Context) error {
	reports, err := input.Read(ctx, []store.File{r.file.File}, r.options, r.add)
	if err != nil {
		return err
	}
	r.report = reports[0]
	if last, ok := r.report.LastReject(); ok && input.EndsInLine(ctx, r.file.File, last.Line) {
		return fmt.Errorf("%s, line %d: %w (%s)", r.report.Name, last.Line, errHalfRow, last.Reason)
	}
	return nil
}

// listAgain gives up a file that is no longer as it was listed. The next listing finds where its rows went.
func (f *feed) listAgain(file *file) {
	file.Version = ""
	f.stale, f.closed = true, false
}

func (f *feed) retryLater(poll *source.Poll, file *file, err error) {
	if !file.failed {
		poll.Warnf("%v; trying again", err)
	}
	file.since, file.failed, file.surveyed = poll.Now(), true, false
	f.markStuck(file, unreadable)
}

func (f *feed) markCutShort(poll *source.Poll, file *file, err error) {
	if !file.overdue {
		poll.Warnf("%v; waiting for the rest", err)
	}
	f.markStuck(file, cutShort)
}

func (f *feed) markStuck(file *file, state fileState) {
	file.state = state
	f.stuck = append(f.stuck, file.Name)
}
