package csv

import (
	"bytes"
	"slices"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/delimited"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
)

// openWithHeader opens a file whose header a search has found.
func openWithHeader(head *format.Head, header candidate) (*format.Table, error) {
	l, err := head.Layout(header.titles)
	if err != nil {
		return nil, err
	}
	at := header.line
	f, first := delimited.New(l, header.delimiter), head.After(at)
	for i, above := range slices.Backward(head.Lines[:at+1]) {
		if i < at && !above.IsComment() && f.Fits(above) {
			first = above // A part with no header was joined before this one.
		} else {
			f.Repeats[string(text.Trim(above.Text))] = true
		}
	}
	below, err := head.Below(at)
	if err != nil {
		return nil, err
	}
	var sample []text.Line
	for _, row := range below {
		if row.IsRule() {
			f.Repeats[string(text.Trim(row.Text))] = true
		} else if !f.Repeats[string(text.Trim(row.Text))] && (!row.IsComment() || f.Fits(row)) {
			sample = append(sample, row)
		}
	}
	fitWidth(f, sample)
	return f.Table(first, sample), nil
}

// fitWidth allows for a delimiter at the end of just the header or of just the rows, and for rows that
// start with a name of their own, as R writes them.
func fitWidth(f *delimited.File, sample []text.Line) {
	width := f.Width
	all := func(width int, holds func(cells [][]byte) bool) bool {
		return len(sample) > 0 && !slices.ContainsFunc(sample, func(row text.Line) bool {
			cells := row.CellsOf(f.Delimiter, width)
			return cells == nil || !holds(cells)
		})
	}
	switch trailing := all(width+1, func(cells [][]byte) bool { return len(cells[width]) == 0 }); {
	case hasRowNames(f, sample, trailing):
		f.RowWidth, f.Skip = width+1, 1
	case trailing:
		f.RowWidth = width + 1
	case cell.Name(f.Titles[width-1]) == "" && !slices.Contains(f.Places(), width-1) && all(width-1, func([][]byte) bool { return true }):
		f.RowWidth = width - 1
	}
}

// hasRowNames judges rows that are one cell wider than the header. The cell could also be their last, and
// then every column would be misread, so the first cells must all differ, and the rows read better without
// them. Where they read as well, those cells must look like R's: quoted, or counting up.
func hasRowNames(f *delimited.File, sample []text.Line, endEmpty bool) bool {
	seen := map[string]bool{}
	var with, without int
	quoted, counting := true, !endEmpty
	for i, row := range sample {
		cells := row.CellsOf(f.Delimiter, f.Width+1)
		if cells == nil || (f.Delimiter == ' ' && len(row.Cells(' ')) == f.Width) {
			continue
		}
		if seen[string(cells[0])] {
			return false
		}
		seen[string(cells[0])] = true
		if f.Layout.Fits(cells[:f.Width]) {
			with++
		}
		if f.Layout.Fits(cells[1:]) {
			without++
		}
		raw := bytes.Split(text.Trim(row.Text), []byte{f.Delimiter})
		quoted = quoted && bytes.HasPrefix(raw[0], []byte{'"'}) && slices.ContainsFunc(raw, cell.IsNumber)
		n, err := cell.Whole(cells[0])
		counting = counting && err == nil && (n == int64(i) || n == int64(i+1))
	}
	return 2*without > len(sample) && (without > with || (without == with && (quoted || counting)))
}
