package watch

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/internal/stream/source"
)

const (
	// headBytes of a file show its format, and pieceBytes of it are read at a time.
	headBytes, pieceBytes = 256 << 10, 4 << 20
	// maxHeaderBytes bounds position.header.
	maxHeaderBytes = 4096
)

// startTail has a new or changed file read from its position on, unless it can only be read whole.
func (f *Feed) startTail(ctx context.Context, file, before *file, rotated bool) {
	content, err := store.OpenRanges(ctx, file.Path)
	if err != nil {
		return // Reading it whole will report that.
	}
	defer func() { _ = content.Close() }() // It was only read.
	m := f.startOfTail(file.File, content)
	if before != nil && before.tail != nil && m.offset > 0 && m == f.marks.byFile[m.file] {
		file.tail, file.old.Count = before.tail, before.old.Count
	} else if file.tail, err = f.openTail(ctx, file.File, content, &m); err != nil {
		return
	}
	m.rotated = m.rotated || rotated
	f.marks.put(m, false)
	file.tailed, file.start, file.peeked = true, m.from, m.rows > 0
	file.state = done
	if file.tail != nil && file.Size > m.offset {
		file.state = ready
	}
}

// openTail finds a file's format, and moves m past its header. It returns nil if the file has no whole row yet.
func (f *Feed) openTail(ctx context.Context, file store.File, content store.Ranges, m *mark) (*input.Tail, error) {
	head, err := io.ReadAll(io.NewSectionReader(content, 0, min(file.Size, headBytes)))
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

// readTail takes the next piece of a tailed file. Half a record waits for its rest, up to the stream's end.
func (f *Feed) readTail(ctx context.Context, poll *source.Poll, file *file) error {
	m := f.marks.byFile[file.pathHash]
	content, err := store.OpenRanges(ctx, file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		f.listAgain(file)
		return nil
	} else if err != nil {
		f.retryLater(poll, file, err)
		return nil
	}
	defer func() { _ = content.Close() }() // It was only read.
	data := make([]byte, min(max(file.Size-m.offset, 0), pieceBytes))
	if _, err := content.ReadAt(data, m.offset); err != nil && !errors.Is(err, io.EOF) {
		f.retryLater(poll, file, err)
		return nil
	} else if err != nil || !m.isIn(content) {
		f.listAgain(file)
		return nil
	}

	isLast := m.offset+int64(len(data)) == file.Size
	delivery := f.newDelivery(poll, file, m.rows)
	end, report, err := file.tail.Read(ctx, data, m.lines+1, false, delivery.Add)
	if err == nil && end.Offset == 0 && isLast && f.closed {
		end, report, err = file.tail.Read(ctx, data, m.lines+1, true, delivery.Add)
		if ctx.Err() == nil && (err != nil || report.RejectCount() > 0) {
			poll.Warnf("%s ends in half a row, at line %d, which is left out", file.Name, m.lines+1)
			f.markStuck(file, cutShort)
			return nil
		}
	}
	if err != nil {
		return err
	}
	file.state = done
	if end.Offset == 0 {
		return nil
	}

	next := m
	next.offset += end.Offset
	next.lines = end.Line - 1
	if next.checksum, err = checksumAt(content, next.offset); err != nil || !m.isIn(content) {
		f.listAgain(file)
		return nil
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
	if !isLast || f.closed && next.offset < file.Size {
		file.state, file.start = ready, next.from
		f.classify()
	}
	return nil
}

// listAgain gives up on a file that was rotated after it was listed. The next listing finds where it went.
func (f *Feed) listAgain(file *file) {
	file.state, file.Version = done, ""
	f.closed = false
}
