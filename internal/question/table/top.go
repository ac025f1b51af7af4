package table

import (
	"cmp"
	"slices"
)

// top chooses the rows with the highest integers in one column. Until the end they stay in the open row group.
type top struct {
	rows, column int
}

// Top keeps only so many rows: those with the highest integers in a column, highest first, and the earliest
// among equals. Call it before any cell is added.
func (w *Writer) Top(rows int, column string) {
	w.top = &top{rows, slices.IndexFunc(w.columns, func(c Column) bool { return c.Name == column })}
}

// rankRow is called after each row. It bounds the rows held at about twice those that are wanted.
func (w *Writer) rankRow() {
	const fewRows = 1 << 9
	if held := len(w.open.cells) / len(w.columns); held/2 > max(w.top.rows, fewRows) {
		w.keepTop(w.top)
	}
}

// keepTop takes all rows out of the open row group, and adds the top ones again: to be written if then is nil.
func (w *Writer) keepTop(then *top) {
	held, top := w.open, w.top
	rows := slices.Collect(slices.Chunk(held.cells, len(w.columns)))
	slices.SortStableFunc(rows, func(a, b []cell) int { return cmp.Compare(b[top.column].value, a[top.column].value) })
	w.open, w.top = &rowGroup{}, then
	for _, row := range rows[:min(len(rows), top.rows)] {
		for _, c := range row {
			if c.kind == Text {
				w.Text(string(held.text(c)))
			} else {
				w.add(c)
			}
		}
	}
}
