package job

import (
	"encoding/binary"
	"iter"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/wire"
)

// Row is a single SUBMIT, for a question that lists them.
type Row struct {
	Time  datatypes.Micros
	Task  int64
	Cells [][]byte
	// Numbers starts with those of a [Life], if a question needs that.
	Numbers []cell.Number
}

// Rows holds SUBMITs in no order, at a few bytes each. Two of them joined are one again. No stream keeps
// any, so the layout may change.
//
// A row is its kind, its time and task less those of the row before, its cells and its numbers. A cell is the number of
// leading bytes that it shares with the one above it, and then the text of the others.
type Rows []byte

const (
	// nextRow is the usual kind of row. Any other starts afresh: it is one more than the count of cells, and that of
	// numbers follows.
	nextRow = 0
	// sameCell stands for the whole of a cell that is the same as the one above it.
	sameCell = -1
	// A whole number is an odd value: one more than twice its distance from the last one above it. Any other is
	// noNumber, or anyNumber and then its digits and its exponent.
	noNumber, anyNumber = 0, 2
)

// add appends a row after previous, which it then updates. If previous has no cells, the row starts afresh.
func (rows *Rows) add(row Row, previous *Row) {
	const usualBytes = 32
	b := wire.Buffer{Data: roomFor(*rows, usualBytes)}
	if previous.Cells == nil {
		*previous = Row{Cells: make([][]byte, len(row.Cells)), Numbers: make([]cell.Number, len(row.Numbers))}
		b.Put(int64(len(row.Cells)+1), int64(len(row.Numbers)))
	} else {
		b.Data = append(b.Data, nextRow)
	}
	b.Put(int64(row.Time-previous.Time), row.Task-previous.Task)
	previous.Time, previous.Task = row.Time, row.Task
	for i, text := range row.Cells {
		above, shared := previous.Cells[i], 0
		for shared < len(text) && shared < len(above) && text[shared] == above[shared] {
			shared++
		}
		if shared == len(text) && shared == len(above) {
			b.Put(sameCell)
			continue
		}
		b.Put(int64(shared), int64(len(text)-shared))
		b.Data = append(b.Data, text[shared:]...)
		previous.Cells[i] = append(above[:shared], text[shared:]...)
	}
	for i, n := range row.Numbers {
		switch step := n.Digits - previous.Numbers[i].Digits; {
		case !n.Present:
			b.Data = append(b.Data, noNumber)
			continue
		case n.Exponent == 0 && step<<1>>1 == step:
			b.Data = binary.AppendVarint(b.Data, step<<1|1)
		default:
			b.Put(anyNumber, n.Digits, int64(n.Exponent))
		}
		previous.Numbers[i] = n
	}
	*rows = b.Data
}

// All yields the rows. Each is valid until the next.
func (rows Rows) All() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		var row Row
		for b := (wire.Buffer{Data: rows}); len(b.Data) > 0; {
			if kind := b.Next(); kind != nextRow {
				row = Row{Cells: make([][]byte, kind-1), Numbers: make([]cell.Number, b.Next())}
			}
			row.Time += datatypes.Micros(b.Next())
			row.Task += b.Next()
			for i := range row.Cells {
				if shared := b.Next(); shared != sameCell {
					row.Cells[i] = append(row.Cells[i][:shared], b.NextBytes()...)
				}
			}
			for i := range row.Numbers {
				switch n, value := &row.Numbers[i], b.Next(); value {
				case noNumber:
					n.Present = false
				case anyNumber:
					*n = cell.Number{Digits: b.Next(), Exponent: int32(b.Next()), Present: true}
				default:
					*n = cell.Number{Digits: n.Digits + value>>1, Present: true}
				}
			}
			if !yield(&row) {
				return
			}
		}
	}
}
