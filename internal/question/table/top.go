package table

import (
	"bytes"
	"cmp"
	"slices"
)

// top chooses the first rows in the order of one column. Until the end they stay in the open row group.
type top struct {
	rows, column int
}

// Top sorts the rows by a column, and keeps only so many. The highest comes first unless the column is Rising, the
// earliest first among equals, and nulls last. Call it before any cell is added.
func (w *Writer) Top(rows int, column string) {
	w.top = &top{rows, slices.IndexFunc(w.columns, func(c Column) bool { return c.Name == column })}
}

// Expect makes room for the rows that [Writer.Top] will hold, of so many that are to come.
func (w *Writer) Expect(rows int) {
	w.open.cells = slices.Grow(w.open.cells, min(rows, w.top.rows)*len(w.columns))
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
	held, top, width := w.open, w.top, len(w.columns)
	order := make([]int, len(held.cells)/width)
	for i := range order {
		order[i] = i * width
	}
	rising := w.columns[top.column].Rising
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(held.compare(held.cells[a+top.column], held.cells[b+top.column], rising), a-b)
	})
	w.open, w.top = &rowGroup{}, then
	for _, first := range order[:min(len(order), top.rows)] {
		for _, c := range held.cells[first : first+width] {
			if c.kind == Text {
				w.Text(string(held.text(c)))
			} else {
				w.add(c)
			}
		}
	}
}

func (g *rowGroup) compare(a, b cell, rising bool) int {
	if a.kind == null || b.kind == null {
		return cmp.Compare(b.kind, a.kind)
	}
	if !rising {
		a, b = b, a
	}
	switch {
	case a.kind == Text:
		return bytes.Compare(g.texts[a.value:][:a.length], g.texts[b.value:][:b.length])
	case a.kind == Number || b.kind == Number:
		return cmp.Compare(a.float(), b.float())
	}
	return cmp.Compare(a.value, b.value)
}
