package job

import (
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

// Rows holds SUBMITs in no order, at a few bytes each. Two of them joined are one again. No stream keeps
// any, so the layout may change.
//
// A row is its kind, its time and task less those of the row before, and its cells. A cell is the number of
// leading bytes that it shares with the one above it, and then the text of the others.
type Rows []byte

const (
	// nextRow is the usual kind of row. Any other starts afresh, and is one more than the number of cells.
	nextRow = 0
	// sameCell stands for the whole of a cell that is the same as the one above it.
	sameCell = -1
)

// add appends a row after previous, which it then updates. If previous has no cells, the row starts afresh.
func (rows *Rows) add(row Row, previous *Row) {
	const usualBytes = 16
	b, kind := wire.Buffer{Data: roomFor(*rows, usualBytes)}, nextRow
	if previous.Cells == nil {
		*previous = Row{Cells: make([][]byte, len(row.Cells))}
		kind = len(row.Cells) + 1
	}
	b.Put(int64(kind), int64(row.Time-previous.Time), row.Task-previous.Task)
	previous.Time, previous.Task = row.Time, row.Task
	for i, cell := range row.Cells {
		above, shared := previous.Cells[i], 0
		for shared < len(cell) && shared < len(above) && cell[shared] == above[shared] {
			shared++
		}
		if shared == len(cell) && shared == len(above) {
			b.Put(sameCell)
			continue
		}
		b.Put(int64(shared), int64(len(cell)-shared))
		b.Data = append(b.Data, cell[shared:]...)
		previous.Cells[i] = append(above[:shared], cell[shared:]...)
	}
	*rows = b.Data
}

// All yields the rows. Each is valid until the next.
func (rows Rows) All() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		var row Row
		for b := (wire.Buffer{Data: rows}); len(b.Data) > 0; {
			if kind := b.Next(); kind != nextRow {
				row = Row{Cells: make([][]byte, kind-1)}
			}
			row.Time += datatypes.Micros(b.Next())
			row.Task += b.Next()
			for i := range row.Cells {
				if shared := b.Next(); shared != sameCell {
					row.Cells[i] = append(row.Cells[i][:shared], b.NextBytes()...)
				}
			}
			if !yield(&row) {
				return
			}
		}
	}
}
