package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/format/parquet/columnar"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/input/unpack"
	"example.com/jobstages/internal/store"
)

// Tail reads a plain file that grows, a piece at a time. It is for one goroutine.
type Tail struct {
	// Position is that of the file's first row.
	Position

	file   store.File
	worker *worker
	table  *format.Table
	cut    text.Cut
	// marks are those of the pieces so far.
	marks rows.Marks
}

// ErrNoTail is about a file that can only be read whole: an archive, Parquet, UTF-16 or one JSON value.
var ErrNoTail = errors.New("is not plain text with a row to a line")

// NewTail finds the format and the layout of a file from its first bytes, of which text.ChunkBytes are enough.
// It returns nil and no error if they do not yet hold a whole row.
func NewTail(ctx context.Context, f store.File, o Options, head []byte) (*Tail, error) {
	o.Progress = nil
	g, err := newGroup(o, 1)
	if err != nil {
		return nil, err
	}
	w := g.newWorker(ctx, nil)
	r := w.newReading(piece{File: f})
	content, _ := w.unpacker.Open("", bytes.NewReader(head)) // The format's turn comes below, with any error.
	if columnar.Is(head) || w.rewrite(&content) || !content.IsStored() {
		return nil, r.locate(ErrNoTail)
	}
	head, openAt := wholeLines(head)
	switch err := w.open(r, bytes.NewReader(head)); {
	case len(head) == 0, err != nil && openAt == 0:
		return nil, nil
	case err != nil:
		return nil, r.locate(err)
	case r.table == nil:
		return nil, nil
	}
	t := &Tail{Position: Position{w.chunker.Offset, w.chunker.Line}, file: f, worker: w, table: r.table, cut: w.chunker.Cut}
	// Only a whole row shows how the times are written.
	_, report, err := t.Read(ctx, bytes.NewReader(head[min(int(t.Offset), len(head)):]), t.Line, false, func(*rows.Block) {})
	hasGoodRow := report.Rows > 0 || len(report.PassedOver) > 0
	hasBadRow := (err != nil || len(report.Rejects) > 0) && int64(openAt) != t.Offset
	if !hasGoodRow && !hasBadRow {
		return nil, nil
	}
	return t, nil
}

// wholeLines cuts the start of a growing file after its last line end. If a line leaves a quote open, it cuts
// after that one, since those that follow may lie inside a cell. openAt is that line's offset, or -1.
func wholeLines(head []byte) (lines []byte, openAt int) {
	ended := head[:bytes.LastIndexByte(head, '\n')+1]
	for at := 0; at < len(ended); {
		length, certain := text.LongestRow(ended[at:])
		if !certain {
			return head[:at+length], at
		}
		at += length
	}
	return head[:bytes.LastIndexAny(head, "\r\n")+1], -1
}

// Position is a place between two rows.
type Position struct{ Offset, Line int64 }

// Section is some of a file's bytes.
type Section interface {
	io.Reader
	Size() int64
}

// Read takes the whole rows at the start of data, which starts with a row at the given line. If final, the
// file ends there, and its last row needs no line end. It returns where it stopped in data.
func (t *Tail) Read(ctx context.Context, data Section, line int64, final bool, sink func(*rows.Block)) (Position, Report, error) {
	w := t.worker
	w.ctx, w.sink, w.rejects = ctx, sink, rejectBudget{}
	w.flags.Expanded.Store(0)
	r := w.newReading(piece{File: t.file})
	r.table, r.partial, r.report.Marks = t.table, true, t.marks
	w.chunker.Reset(unpack.Content{Reader: data})
	w.chunker.Cut, w.chunker.Line, w.chunker.Growing = t.cut, line, !final
	r.stopped = w.cut(r)
	t.marks = r.report.Marks
	report, err := r.finish()
	report.Marks = nil // The next piece may change them.
	return Position{min(w.chunker.Offset, data.Size()), w.chunker.Line}, report, cmp.Or(context.Cause(ctx), err)
}
