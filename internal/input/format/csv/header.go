// Package csv is delimited text whose columns are named in a header, or given by position.
package csv

import (
	"bytes"
	"slices"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/delimited"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
)

// WithHeader is delimited text whose columns have names.
var WithHeader = format.Format{Name: "CSV", Open: openWithHeader}

// openWithHeader looks for a header above the first row of data.
func openWithHeader(head *format.Head) (*format.Table, error) {
	if head.Flags.ByPosition() {
		return nil, nil
	}
	var partial *columns.Header
	for i, candidate := range head.Lines {
		if candidate.IsObject() {
			break
		}
		for n, d := range text.Delimiters {
			titles, below := candidate.Uncommented().Titles(d), head.Lines[i+1:]
			h := head.Header(titles)
			_, missing := h.Missing()
			if head.HasSchema(titles) {
				missing = false
			}
			switch doubtful := candidate.IsComment() || n >= text.CommonDelimiters; {
			case missing:
				if !candidate.IsComment() && isLikelier(h, partial, below, d, doubtful) {
					partial = h
				}
			case !doubtful || matchesRows(below, d, h.Width) || (len(below) == 0 && d != ':'):
				return openAt(head, i, titles, d)
			}
		}
		if candidate.IsData() {
			break
		}
	}
	if partial != nil {
		return nil, partial.Check(head.File.Name)
	}
	return nil, nil
}

// isLikelier judges a line that lacks a column: is it the header that the message should be about?
func isLikelier(h, best *columns.Header, below []text.Line, delimiter byte, doubtful bool) bool {
	if h.Width < 2 || (best != nil && h.Known() <= best.Known()) {
		return false
	}
	if h.Known() >= 2 && !doubtful {
		return true
	}
	// Above rows that need no header, a line of unknown words is a title, and so only a bad row.
	if !h.Flags.MapsAny() && delimited.FindPublished(below[:min(len(below), 3)], delimiter, h.Flags.Table).Fits > 0 {
		return false
	}
	allNames := !slices.ContainsFunc(h.Titles[:h.Width], func(title string) bool { return cell.StartsWithDigit([]byte(title)) })
	return allNames && len(below) > 0 && matchesRows(below, delimiter, h.Width) && (!doubtful || h.Width > 2)
}

// matchesRows reports whether the first row below a line fits it as a header. That tells one from a comment
// or a title that happens to name some columns.
func matchesRows(below []text.Line, delimiter byte, width int) bool {
	for _, row := range below {
		if !row.IsComment() && !row.IsRule() {
			cells := row.CellsOf(delimiter, width)
			if cells == nil && delimiter == ' ' {
				cells = row.CellsOf(delimiter, width+1) // It may start with its name.
			}
			return slices.ContainsFunc(cells, cell.StartsWithDigit)
		}
	}
	return true
}

// openAt takes the line with index at for the header.
func openAt(head *format.Head, at int, titles []string, delimiter byte) (*format.Table, error) {
	l, err := head.Layout(titles)
	if err != nil {
		return nil, err
	}
	f, first := delimited.New(l, delimiter), head.After(at)
	for i, above := range slices.Backward(head.Lines[:at+1]) {
		if i < at && !above.IsComment() && f.Fits(above) {
			first = above // A part with no header was joined before this one.
		} else {
			f.Repeats[string(text.Trim(above.Text))] = true
		}
	}
	var sample []text.Line
	for _, row := range head.Lines[at+1:] {
		if row.IsRule() {
			f.Repeats[string(text.Trim(row.Text))] = true
		} else if !f.Repeats[string(text.Trim(row.Text))] && (!row.IsComment() || f.Fits(row)) {
			sample = append(sample, row)
		}
	}
	for place := range l.Width {
		f.Padded = f.Padded || f.IsPadded(head.Lines[at], place)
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
	case cell.Name(f.Titles[width-1]) == "" && !f.Needs(width-1) && all(width-1, func([][]byte) bool { return true }):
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
