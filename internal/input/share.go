package input

import (
	"bufio"
	"bytes"
	"cmp"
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

// keepShare makes the worker read only its share of a text file that has just been opened. The share starts
// with the first row that certainly starts in its range of bytes. If there is none, it is empty, and the share
// before it reads on.
func (w *worker) keepShare(r *reading, f store.File) (release func(), err error) {
	share, release := w.options.Share, func() {}
	var file store.Ranges
	if r.content.IsStored() && (r.table.Cut == nil || r.table.StartsRow != nil) {
		file, err = store.OpenRanges(w.ctx, f.Path)
	}
	if file.ReaderAt == nil && (err == nil || errors.Is(err, store.ErrSequential)) {
		if share.Index > 0 {
			w.chunker.Reset(unpack.Content{Reader: bytes.NewReader(nil)})
		}
		return release, nil
	} else if err != nil {
		return release, r.content.Explain(&unpack.SourceError{Cause: err})
	}
	release = func() { _ = file.Close() } // Nothing was written.

	first, line := w.chunker.Offset, w.chunker.Line
	start, end := first, int64(-1)
	if share.Index > 0 {
		start, err = findRow(file, r.table, first, share, f.Size)
		line, r.linesBefore = 1, sync.OnceValue(func() int64 { return countLines(io.NewSectionReader(file, 0, start)) })
	}
	for next := share; err == nil && start >= 0 && end < 0 && next.Index+1 < next.Count; {
		next.Index++
		end, err = findRow(file, r.table, first, next, f.Size)
	}
	if err != nil {
		return release, r.content.Explain(&unpack.SourceError{Cause: err})
	}
	if start < 0 {
		start, end = 0, 0
	} else if end < 0 {
		end = file.Size
	}
	r.source = &source{ctx: w.ctx, stored: io.NewSectionReader(file, start, end-start), progress: w.options.Progress, start: start, done: start}
	content := unpack.Content{Reader: r.source}
	if store.IsRemote(f.Path) {
		content.Reader = bufio.NewReaderSize(r.source, 16<<20) // Each read is a request.
	}
	w.chunker.Reset(content)
	w.chunker.Cut, w.chunker.Line = r.table.Cut, line
	return release, nil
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

// countLines is only needed to name a bad row, so a failure to read gives too low a number and no error.
func countLines(r io.Reader) (n int64) {
	buffer := make([]byte, 4<<20)
	for {
		length, err := r.Read(buffer)
		n += int64(bytes.Count(buffer[:length], []byte{'\n'}))
		if err != nil {
			return n
		}
	}
}
