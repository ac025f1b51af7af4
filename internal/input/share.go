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

// Share is one of Count equal ranges of a file. Its zero value is the whole file. Each row is in one share. The
// first has all the rows of a file that cannot be cut, such as an archive.
type Share struct{ Index, Count int }

// bounds returns where the share starts and ends among so many bytes or parts.
func (s Share) bounds(size int64) (start, end int64) {
	count := int64(max(s.Count, 1))
	return size * int64(s.Index) / count, size * int64(s.Index+1) / count
}

// piece is a file, or a share of one. index is its place among those that are read together.
type piece struct {
	store.File
	share Share
	index int
}

// minShareBytes is the least of a file that is worth a worker of its own. Tests lower it.
var minShareBytes int64 = 16 << 20

// divide gives a large file a share for each worker that would have no file, since one that reads and cuts for
// the others can keep only two or three cores busy. It does not if bad rows are listed: their lines would have
// to be counted first.
func divide(files []store.File, o Options, workers int) (pieces []piece) {
	for _, f := range files {
		count := min(workers/len(files), int(f.Size/minShareBytes))
		if count < 2 || o.Share.Count > 1 || o.KeepGoing || store.IsRemote(f.Path) {
			pieces = append(pieces, piece{f, o.Share, len(pieces)})
			continue
		}
		for i := range count {
			pieces = append(pieces, piece{f, Share{i, count}, len(pieces)})
		}
	}
	return pieces
}

// cutShare is [worker.cut] for the share of r. That starts with the first row that certainly starts in its
// range of bytes. If there is none, it is empty, and the share before it reads on.
func (w *worker) cutShare(r *reading) error {
	file, err := store.Ranges{}, store.ErrSequential
	if r.content.IsStored() && (r.table.NewCut == nil || r.table.StartsRow != nil) {
		file, err = store.OpenRanges(w.ctx, r.Path)
	}
	switch {
	case errors.Is(err, store.ErrSequential) && r.share.Index == 0:
		return w.cut(r)
	case errors.Is(err, store.ErrSequential):
		return nil
	case err != nil:
		return r.content.Explain(&unpack.SourceError{Cause: err})
	}
	defer file.Close()

	first := Position{w.chunker.Offset, w.chunker.Line}
	start, end, line := first.Offset, int64(-1), first.Line
	if r.share.Index > 0 {
		start, err = findRow(file, r.table, first.Offset, r.share, r.Size)
		line, r.linesBefore = 1, sync.OnceValue(func() int64 { return r.countLines(w.ctx, first, start) })
	}
	for next := r.share; err == nil && start >= 0 && end < 0 && next.Index+1 < next.Count; {
		next.Index++
		end, err = findRow(file, r.table, first.Offset, next, r.Size)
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
	w.chunker.Reset(unpack.Content{Reader: inLargeReads(r.Path, r.source)})
	w.chunker.Cut, w.chunker.Line = r.table.Cut(), line
	return w.cut(r)
}

// findRow returns the offset of the first row that certainly starts near the start of a share, or -1. The
// file's rows start at first.
func findRow(file store.Ranges, t *format.Table, first int64, share Share, size int64) (int64, error) {
	from, to := share.bounds(size)
	base := max(first, from-text.MaxRowBytes-2)
	data := make([]byte, max(0, min(from+text.MaxRowBytes, size)-base))
	n, err := file.ReadAt(data, base)
	if n < len(data) {
		return -1, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	const maxTries = 100
	for at, tries := int(max(from-base, 1)), 0; at < len(data) && tries < maxTries && base+int64(at) < to; at++ {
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
