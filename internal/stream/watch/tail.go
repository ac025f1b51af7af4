package watch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"slices"
	"sort"
	"syscall"
	"time"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

const (
	// headBytes of a file show its format.
	headBytes = 256 << 10
	// maxHeaderBytes bounds position.header.
	maxHeaderBytes = 4096
)

// openContent opens a tailed file up to its listed size, less the zeros at its start. A writer that does not
// append leaves those when its file is truncated under it.
func openContent(ctx context.Context, file store.File) (store.Ranges, error) {
	content, err := store.OpenRanges(ctx, file.Path)
	if err != nil {
		return content, err
	}
	isText := func(at int) bool {
		var b [1]byte
		_, err := content.ReadAt(b[:], int64(at))
		return err != nil || b[0] != 0
	}
	start := int64(0)
	if !isText(0) && !isText(1) { // UTF-16 may start with one zero.
		start = int64(sort.Search(int(file.Size), isText))
	}
	size := file.Size - start
	return store.Ranges{ReaderAt: io.NewSectionReader(content.ReaderAt, start, math.MaxInt64), Closer: content.Closer, Size: size}, nil
}

// startTail has a new or changed file read from its position on, unless it can only be read whole. Without Tail
// that is only for a file with no line end, whose last row must wait.
func (f *feed) startTail(ctx context.Context, file, before *file, rotated bool) {
	content, err := openContent(ctx, file.File)
	if err != nil {
		return // Reading it whole will report that.
	}
	defer func() { _ = content.Close() }() // It was only read.
	tails := f.params.Spec.Stream.Tail
	if !tails && hasLineEnd(content) {
		return
	}
	m := f.startOfTail(file.File, content)
	if before != nil && m == f.marks.byFile[file.pathHash] {
		file.openSince = before.openSince
	}
	file.hasRow = m.rows > 0
	if !file.hasRow {
		tail, err := openTail(ctx, file.File, f.params.Options(f.table), content, &m.position)
		if err != nil {
			return
		}
		file.hasRow = tail != nil
	}
	m.rotated = m.rotated || rotated
	f.marks.put(m, false)
	file.tailed, file.contentSize = true, content.Size
	if content.Size <= m.offset {
		file.state = done
	} else if tails {
		file.state = ready
	}
}

// hasLineEnd is true of an empty file too.
func hasLineEnd(content store.Ranges) bool {
	var last [1]byte
	_, err := content.ReadAt(last[:], max(content.Size-1, 0))
	return err != nil || last[0] == '\n' || last[0] == '\r'
}

// openTail finds a file's format, and moves p past its header. It returns nil if the file has no whole row yet.
func openTail(ctx context.Context, file store.File, options input.Options, content store.Ranges, p *position) (*input.Tail, error) {
	head, err := io.ReadAll(io.NewSectionReader(content, 0, min(content.Size, headBytes)))
	if err != nil {
		return nil, err
	}
	tail, err := input.NewTail(ctx, file, options, head)
	if tail == nil && err == nil {
		// If the first row never closes its quote, those after it must show the layout.
		tail, _ = input.NewTail(ctx, file, options, withoutOpenQuote(head))
	}
	switch {
	case err != nil && p.header != "" && !errors.Is(err, input.ErrNoTail):
		// A program whose file was truncated under it goes on without a header.
		return input.NewTail(ctx, file, options, slices.Concat([]byte(p.header), head))
	case tail == nil && err == nil && len(head) == headBytes:
		return nil, input.ErrNoTail
	case tail != nil && p.offset == 0:
		p.header = ""
		if tail.Offset <= maxHeaderBytes {
			p.header = string(head[:tail.Offset])
		}
		err = p.advance(content, tail.Position)
	}
	return tail, err
}

// withoutOpenQuote drops the first line with an odd number of quotes. It returns nil if there is none.
func withoutOpenQuote(text []byte) []byte {
	at := 0
	for line := range bytes.Lines(text) {
		if bytes.Count(line, []byte{'"'})%2 == 1 {
			return slices.Concat(text[:at], text[at+len(line):])
		}
		at += len(line)
	}
	return nil
}

// advance moves p to a place whose offset counts from p's.
func (p *position) advance(content io.ReaderAt, to input.Position) (err error) {
	p.offset, p.lines = p.offset+to.Offset, to.Line-1
	p.checksum, p.head, err = checksumsAt(content, p.offset)
	return err
}

func (p position) rest(content store.Ranges) *io.SectionReader {
	return io.NewSectionReader(content, p.offset, max(content.Size-p.offset, 0))
}

// readTail takes what a tailed file has gained.
func (f *feed) readTail(ctx context.Context, poll *source.Poll, file *file) error {
	r := f.newReading(ctx, poll, file, f.marks.byFile[file.pathHash])
	found, err := f.scanTail(ctx, poll, r)
	_, failedDisk := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, errRotated), errors.Is(err, fs.ErrNotExist):
		f.listAgain(file)
	case errors.Is(err, errHalfRow):
		f.markCutShort(poll, file, err)
	case failedDisk:
		f.retryLater(poll, file, err)
	case err != nil:
		return err
	case found:
		file.openSince = time.Time{}
		return f.handOver(ctx, poll, r)
	default:
		f.awaitEnd(poll, file)
	}
	return nil
}

var errRotated = errors.New("the file has been rotated since it was listed")

// scanTail reads up to the end of the last whole row, and reports whether it has come any further.
func (f *feed) scanTail(ctx context.Context, poll *source.Poll, r *reading) (found bool, err error) {
	content, err := openContent(ctx, r.file.File)
	if err != nil {
		return false, err
	}
	defer func() { _ = content.Close() }() // It was only read.
	p := &r.mark.position
	tail, err := openTail(ctx, r.file.File, r.options, content, p)
	if !p.isIn(content) || tail == nil && err == nil {
		return false, errRotated
	} else if err != nil {
		return false, err
	}
	var end input.Position
	end, r.report, err = tail.Read(ctx, p.rest(content), p.lines+1, false, r.add)
	if err == nil && end.Offset == 0 {
		end, err = f.scanUnended(ctx, poll, r, tail, p.rest(content))
	}
	// What was read, good or bad, may be of a file that has taken the place of the one that was surveyed.
	_, _, cut := checksumsAt(content, content.Size)
	if s := r.summer.summary; errors.Is(cut, io.EOF) || errors.Is(cut, io.ErrUnexpectedEOF) || !p.isIn(content) || s.rows > 0 && s.firstRow != r.file.firstRow {
		return false, errRotated
	}
	if err != nil || end.Offset == 0 {
		return false, err
	}
	if p.advance(content, end) != nil {
		return false, errRotated
	}
	return true, nil
}

// scanUnended takes as much of a rest that is no whole row as has waited long enough.
func (f *feed) scanUnended(ctx context.Context, poll *source.Poll, r *reading, tail *input.Tail, section io.Reader) (end input.Position, err error) {
	rest, err := io.ReadAll(section)
	if err != nil {
		return end, err
	}
	file, line := r.file, r.mark.lines+1
	if bytes.Count(rest, []byte{'\n'}) > 1 {
		file.openSince = cmp.Or(file.openSince, poll.Now())
	}
	switch lines := rest[:bytes.LastIndexByte(rest, '\n')+1]; {
	case len(lines) > 0 && (f.isEnded(poll, file) || f.quoteIsOverdue(poll, file)):
		// The lines from an open quote on are judged as in batch.
		end, r.report, err = tail.Read(ctx, bytes.NewReader(lines), line, true, r.add)
	case f.isEnded(poll, file):
		end, r.report, err = tail.Read(ctx, bytes.NewReader(rest), line, true, r.add)
		if ctx.Err() == nil && (err != nil || r.report.RejectCount() > 0) {
			return end, fault.At(file.Name, line, errHalfRow)
		}
		if r.report.Rows > 0 && f.params.Spec.Stream.Tail {
			poll.Warnf("%s: line %d has no line end, and was counted as it stands", file.Name, line)
		}
	}
	return end, err
}
