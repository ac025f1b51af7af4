package job

import (
	"bytes"
	"iter"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
)

// Row is a single SUBMIT, for a question that lists them.
type Row struct {
	Time  datatypes.Micros
	Task  int64
	Cells [][]byte
}

// Rows holds SUBMITs in no order, at a few bytes each. Two of them joined are one again.
//
// A row is its kind, its time and task less those of the row before, and its cells. A cell that is the same
// as the one above it takes one byte.
type Rows []byte

// The kinds of row and of cell.
const (
	nextRow  = 0 // Any other kind starts afresh, with that many cells less one.
	sameCell = -1
)

// rowWriter remembers the row that was appended last. Its zero value starts afresh.
type rowWriter struct {
	previous *Row
}

func (w *rowWriter) append(rows Rows, row Row) Rows {
	b, kind := wire.Buffer{Data: rows}, nextRow
	if w.previous == nil {
		w.previous, kind = &Row{Cells: make([][]byte, len(row.Cells))}, len(row.Cells)+1
	}
	b.Put(int64(kind), int64(row.Time-w.previous.Time), row.Task-w.previous.Task)
	w.previous.Time, w.previous.Task = row.Time, row.Task
	for i, cell := range row.Cells {
		if bytes.Equal(cell, w.previous.Cells[i]) {
			b.Put(sameCell)
			continue
		}
		b.Put(int64(len(cell)))
		b.Data = append(b.Data, cell...)
		w.previous.Cells[i] = append(w.previous.Cells[i][:0], cell...)
	}
	return b.Data
}

// All yields the rows. Their cells' bytes are those of rows, and rows that have the same cells share the list.
func (rows Rows) All() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		var row Row
		for b := (wire.Buffer{Data: rows}); len(b.Data) > 0; {
			if kind := b.Next(); kind != nextRow {
				row = Row{Cells: make([][]byte, kind-1)}
			}
			row.Time += datatypes.Micros(b.Next())
			row.Task += b.Next()
			shared := true
			for i := range row.Cells {
				if n := b.Next(); n != sameCell {
					if shared {
						row.Cells, shared = append([][]byte(nil), row.Cells...), false
					}
					row.Cells[i], b.Data = b.Data[:n], b.Data[n:]
				}
			}
			if !yield(row) {
				return
			}
		}
	}
}
