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

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

const (
	// headBytes of a file show its format, and pieceBytes of it are read at a time.
	headBytes, pieceBytes = 256 << 10, 4 << 20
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

// startTail has a new or changed file read from its position on, unless it can only be read whole.
func (f *feed) startTail(ctx context.Context, file, before *file, rotated bool) {
	content, err := openContent(ctx, file.File)
	if err != nil {
		return // Reading it whole will report that.
	}
	defer func() { _ = content.Close() }() // It was only read.
	m := f.startOfTail(file.File, content)
	file.hasRow = m.rows > 0
	if !file.hasRow {
		tail, err := f.openTail(ctx, file.File, content, &m)
		if err != nil {
			return
		}
		file.hasRow = tail != nil
	} else if before != nil {
		file.old.Count = before.old.Count
	}
	m.rotated = m.rotated || rotated
	f.marks.put(m, false)
	file.tailed, file.start, file.peeked = true, m.from, m.rows > 0
	file.state, file.contentSize = done, content.Size
	if file.hasRow && content.Size > m.offset {
		file.state = ready
	}
}

// openTail finds a file's format, and moves m past its header. It returns nil if the file has no whole row yet.
func (f *feed) openTail(ctx context.Context, file store.File, content store.Ranges, m *mark) (*input.Tail, error) {
	head, err := io.ReadAll(io.NewSectionReader(content, 0, min(content.Size, headBytes)))
	if err != nil {
		return nil, err
	}
	options := f.params.Options(f.table)
	tail, err := input.NewTail(ctx, file, options, head)
	switch {
	case err != nil && m.header != "" && !errors.Is(err, input.ErrNoTail):
		// A program whose file was truncated under it goes on without a header.
		return input.NewTail(ctx, file, options, slices.Concat([]byte(m.header), head))
	case tail == nil && err == nil && len(head) == headBytes:
		return nil, input.ErrNoTail
	case tail != nil && m.offset == 0:
		m.offset, m.lines = tail.Offset, tail.Line-1
		m.checksum, err = checksumAt(content, m.offset)
		m.header = ""
		if m.offset <= maxHeaderBytes {
			m.header = string(head[:m.offset])
		}
	}
	return tail, err
}

// readTail takes the next piece of a tailed file.
func (f *feed) readTail(ctx context.Context, poll *source.Poll, file *file) error {
	content, err := openContent(ctx, file.File)
	if err == nil {
		defer func() { _ = content.Close() }() // It was only read.
		err = f.readPiece(ctx, poll, file, content)
	}
	_, failedDisk := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, errRotated), errors.Is(err, fs.ErrNotExist):
		// The next listing finds where it went.
		file.state, file.Version, file.contentSize = done, "", 0
		f.closed = false
	case errors.Is(err, errHalfRow):
		poll.Warnf("%v, which is left out", err)
		f.markStuck(file, cutShort)
	case failedDisk:
		f.retryLater(poll, file, err)
	default:
		return err
	}
	return nil
}

var errRotated = errors.New("the file has been rotated since it was listed")

// readPiece leaves half a record to wait for its rest, up to the stream's end.
func (f *feed) readPiece(ctx context.Context, poll *source.Poll, file *file, content store.Ranges) error {
	m := f.marks.byFile[file.pathHash]
	tail, tailErr := f.openTail(ctx, file.File, content, &m)
	data := make([]byte, min(max(content.Size-m.offset, 0), pieceBytes))
	_, err := content.ReadAt(data, m.offset)
	if errors.Is(err, io.EOF) || !m.isIn(content) || tail == nil && tailErr == nil {
		return errRotated
	}
	if err := cmp.Or(err, tailErr); err != nil {
		return err
	}

	isLast := m.offset+int64(len(data)) == content.Size
	delivery := f.newDelivery(poll, file, m.rows)
	end, report, err := tail.Read(ctx, data, m.lines+1, false, delivery.Add)
	if err == nil && end.Offset == 0 && isLast && f.closed {
		whole := bytes.LastIndexByte(data, '\n') + 1
		if whole > 0 { // Whole lines behind an open quote are judged as in batch.
			data = data[:whole]
		}
		end, report, err = tail.Read(ctx, data, m.lines+1, true, delivery.Add)
		if whole == 0 && ctx.Err() == nil && (err != nil || report.RejectCount() > 0) {
			return fault.At(file.Name, m.lines+1, errHalfRow)
		}
		if whole == 0 && report.Rows > 0 {
			poll.Warnf("%s: line %d has no line end, and was counted as it stands", file.Name, m.lines+1)
		}
	}
	file.state = done
	if err != nil || end.Offset == 0 {
		return err
	}

	next := m
	next.offset += end.Offset
	next.lines = end.Line - 1
	if next.checksum, err = checksumAt(content, next.offset); err != nil || !m.isIn(content) {
		return errRotated
	}
	if next.from, err = poll.Accept(delivery, report); err != nil {
		return err
	}
	if m.rows == 0 && report.Rows > 0 {
		poll.State.Progress.Of(f.table).Files++
		next.firstRow = file.firstRow
	}
	next.count(report)
	f.marks.put(next, false)
	if !isLast || f.closed && next.offset < content.Size {
		file.state, file.start = ready, next.from
		f.classify()
	}
	return nil
}
