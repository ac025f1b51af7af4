package input

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/store"
)

// Share is one of Count equal ranges of a file's bytes. Its zero value is the whole file.
type Share struct{ Index, Count int }

// start returns the offset at which the share starts in a file of that size.
func (s Share) start(size int64) int64 { return size / int64(max(s.Count, 1)) * int64(s.Index) }

// holds reports whether an offset in a file of that size lies in the share.
func (s Share) holds(offset, size int64) bool {
	return offset >= s.start(size) && (s.Index+1 >= s.Count || offset < Share{s.Index + 1, s.Count}.start(size))
}

// minShareBytes is the least of a file that is worth a reader of its own in one process. Tests lower it.
var minShareBytes int64 = 16 << 20

// shares returns the readings of the shares of a file that has just been opened, of which r becomes the first.
// It returns none if the file is read from its start to its end.
//
// A worker that reads and cuts for the others can keep only two or three cores busy with rows of numbers. So a
// large file has a share for each, unless bad rows are listed: their lines would have to be counted first.
func (w *worker) shares(r *reading, f store.File) []*reading {
	if r.table.Parts != nil {
		return nil
	}
	if w.options.Share.Count > 1 {
		r.share = w.options.Share
		return []*reading{r}
	}
	count := min(w.perFile, int(f.Size/minShareBytes))
	if count < 2 || w.options.KeepGoing || store.IsRemote(f.Path) || !r.canBeShared() {
		return nil
	}
	r.share = Share{0, count}
	shares := []*reading{r}
	for i := 1; i < count; i++ {
		next := w.newReading(r.index, f)
		next.content, next.table, next.share, next.before = r.content, r.table, Share{i, count}, shares[i-1]
		shares = append(shares, next)
	}
	return shares
}

func (r *reading) canBeShared() bool {
	return r.content.IsStored() && (r.table.NewCut == nil || r.table.StartsRow != nil)
}

// readShares reads the first share, and leaves the others to helpers. If the file cannot be cut, its very
// first share is all of it.
func (w *worker) readShares(shares []*reading, f store.File) {
	r, first := shares[0], Position{w.chunker.Offset, w.chunker.Line}
	file, err := store.Ranges{}, store.ErrSequential
	if r.canBeShared() {
		file, err = store.OpenRanges(w.ctx, f.Path)
	}
	switch {
	case errors.Is(err, store.ErrSequential):
		if r.share.Index == 0 {
			r.stopped = w.cut(r)
		}
	case err != nil:
		r.stopped = r.content.Explain(&unpack.SourceError{Cause: err})
	default:
		defer file.Close()
		for _, other := range shares[1:] {
			other.pending.Add(1)
			w.helpers.Add(-1)
			w.spare <- part{of: other, read: func(helper *worker) { other.endCutting(helper.cutShare(other, f, file, first)) }}
		}
		r.endCutting(w.cutShare(r, f, file, first))
	}
	w.helpers.Add(1) // While it waits, it helps with the other shares.
	defer w.helpers.Add(-1)
	w.await(shares...)
}

// cutShare is [worker.cut] for the share of r. That starts with the first row that certainly starts in its
// range of bytes. If there is none, it is empty, and the share before it reads on.
func (w *worker) cutShare(r *reading, f store.File, file store.Ranges, first Position) (err error) {
	start, end, line := first.Offset, int64(-1), first.Line
	if r.share.Index > 0 {
		start, err = findRow(file, r.table, first.Offset, r.share, f.Size)
		line, r.linesBefore = 1, sync.OnceValue(func() int64 { return r.countLines(w.ctx, first, start) })
	}
	for next := r.share; err == nil && start >= 0 && end < 0 && next.Index+1 < next.Count; {
		next.Index++
		end, err = findRow(file, r.table, first.Offset, next, f.Size)
	}
	switch {
	case err != nil:
		return r.content.Explain(&unpack.SourceError{Cause: err})
	case start < 0:
		return nil
	case end < 0:
		end = file.Size
	}
	r.source = &source{ctx: w.ctx, stored: io.NewSectionReader(file, start, end-start), progress: w.options.Progress, start: start, done: start, end: end}
	w.chunker.Reset(unpack.Content{Reader: inLargeReads(f.Path, r.source)})
	w.chunker.Cut, w.chunker.Line = r.table.Cut(), line
	return w.cut(r)
}

// findRow returns the offset of the first row that certainly starts near the start of a share, or -1. The
// file's rows start at first.
func findRow(file store.Ranges, t *format.Table, first int64, share Share, size int64) (int64, error) {
	from := share.start(size)
	base := max(first, from-text.MaxRowBytes-2)
	data := make([]byte, max(0, min(from+text.MaxRowBytes, size)-base))
	n, err := file.ReadAt(data, base)
	if n < len(data) {
		return -1, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	const maxTries = 100
	for at, tries := int(max(from-base, 1)), 0; at < len(data) && tries < maxTries && share.holds(base+int64(at), size); at++ {
		if data[at-1] != '\n' {
			continue
		}
		if t.StartsRow == nil || t.StartsRow(data, at) {
			return base + int64(at), nil
		}
		tries++
	}
	return -1, nil
}

// countLines counts those before a row's offset. It is only needed to name a bad row, so a failure to read
// gives too low a number and no error.
func (r *reading) countLines(ctx context.Context, first Position, offset int64) int64 {
	file, err := store.OpenRanges(ctx, r.report.Path)
	if err != nil {
		return 0
	}
	defer file.Close()
	var k text.Chunker
	k.Reset(unpack.Content{Reader: inLargeReads(r.report.Path, io.NewSectionReader(file, first.Offset, offset-first.Offset))})
	k.Cut, k.Line = r.table.Cut(), first.Line
	for c, err := k.Next(); err == nil; c, err = k.Next() {
		c.Release()
	}
	return k.Line - 1
}

// inLargeReads buffers a range of an object in a bucket, where each read is a request.
func inLargeReads(path string, r io.Reader) io.Reader {
	if store.IsRemote(path) {
		return bufio.NewReaderSize(r, 16<<20)
	}
	return r
}
