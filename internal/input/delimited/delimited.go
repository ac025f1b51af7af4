// Package delimited decodes rows of cells with a delimiter between them, for the formats that are such text.
package delimited

import (
	"bytes"
	"cmp"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
)

// File is how the rows of one file are written.
type File struct {
	*columns.Layout
	text.Dialect
	// A row has RowWidth cells. The first Skip of them, such as a data frame's index, are not in the layout.
	RowWidth, Skip int
	// MinWidth, if set, lets rows differ in width, as long as they have so many cells.
	MinWidth int
	// NoQuoting means that a quote is text like any other, so that the fast path must leave its row.
	NoQuoting bool
	// Repeats holds the header and the lines around it, which come again where files were joined.
	Repeats map[string]bool
}

// New returns a file whose rows have the columns of l and no others.
func New(l *columns.Layout, delimiter byte) *File {
	return &File{Layout: l, Dialect: text.Dialect{Delimiter: delimiter}, RowWidth: l.Width, Repeats: map[string]bool{}}
}

// Table returns the file as a format does. It learns from some rows how they are written.
func (f *File) Table(first text.Line, sample []text.Line) *format.Table {
	f.seeRows(sample)
	f.DecimalCommas = f.Delimiter == ';'
	// If the first row has a byte order mark, it has no header to go with, and others mark files that were joined.
	f.KeepMarks = len(text.SkipMark(first.Text)) == len(first.Text) || first.Number > 1
	t := &format.Table{
		Layout: f.Layout, Form: "CSV", First: first, NewDecoder: f.newDecoder,
		NewCut:    func() text.Cut { return (&text.QuotedRows{Delimiter: f.Delimiter, Width: f.RowWidth}).Cut },
		StartsRow: func(data []byte, at int) bool { return text.EndsRow(data[:at], f.Delimiter) },
	}
	if f.Delimiter == '\t' {
		t.Form = "TSV"
	}
	return t
}

// decoder takes one row at a time, in any spelling.
type decoder struct {
	*File
	into *rows.Builder
}

// length measures the first row of data, without its "\n".
func (d *decoder) length(data []byte) int {
	length, _ := text.RowLength(data, d.Delimiter, d.RowWidth)
	return length - 1
}

func (d *decoder) row(row []byte) error {
	cells, err := d.SplitInto(d.into.Cells, row, d.RowWidth)
	d.into.Cells = cells
	switch {
	case err != nil:
	case len(cells) != d.RowWidth && !d.allowsWidth(cells):
		err = rows.ErrWidth(len(cells), cmp.Or(d.MinWidth, d.RowWidth))
	case d.Positional && d.Repeats[string(text.Trim(row))]:
	default:
		err = d.into.Add(cells[d.Skip:])
	}
	if err != nil {
		return d.skipIfNotData(text.Line{Text: row}, cells, err)
	}
	return nil
}

// allowsWidth reports whether cells are a row, though they are more or fewer than most rows have.
func (f *File) allowsWidth(cells [][]byte) bool {
	if f.MinWidth == 0 || len(cells) == 0 || text.StartsComment(cells, f.Delimiter) {
		return false
	}
	t, err := f.Type(bytes.TrimSpace(f.Roles[spec.Type].Of(cells)))
	return len(cells) >= f.MinWidth || (err == nil && t == datatypes.Other)
}

// ErrOtherHeader is about a header in the middle of a file.
var ErrOtherHeader = rows.Fatalf("this header differs from the file's first columns or year; keep such files separate, and do not join them")

// skipIfNotData returns nil for a line that is no row and need not be one, and otherwise what is wrong with it.
func (f *File) skipIfNotData(line text.Line, cells [][]byte, cause error) error {
	for i := range cells {
		cells[i] = bytes.TrimSpace(cells[i])
	}
	hasText := slices.ContainsFunc(cells, func(c []byte) bool { return len(c) > 0 })
	if trimmed := text.Trim(line.Text); len(trimmed) == 0 || (!hasText && line.IsBlank()) || f.Repeats[string(trimmed)] {
		return nil
	}
	// A row whose first cell was spoilt, say to #N/A, is not a comment.
	likeRow := len(cells) == f.RowWidth && slices.ContainsFunc(cells, cell.StartsWithDigit)
	// Reading a header costs many times more than a row, and there may be a million bad ones.
	if !likeRow || !slices.ContainsFunc(cells, cell.IsNumber) {
		if matches, isHeader := f.isHeaderAgain(line); matches {
			return nil
		} else if isHeader {
			return ErrOtherHeader
		}
	}
	switch {
	case likeRow:
	case line.IsComment():
		return nil
	case f.Flags.ByPosition() && len(cells) == f.RowWidth:
		return fault.Errorf("%w; if this line is a header, give the columns in %s by name", cause, f.Flags.Table.Setting())
	}
	return cause
}

// isHeaderAgain reports whether a line is a header, and whether it is as good as the file's first.
func (f *File) isHeaderAgain(line text.Line) (matches, isHeader bool) {
	const maxHeaderBytes = 64 << 10
	if f.Flags.ByPosition() || len(line.Text) > maxHeaderBytes {
		return false, false
	}
	for i, delimiter := range text.Delimiters {
		if (i >= text.CommonDelimiters && delimiter != f.Delimiter) || bytes.IndexByte(line.Text, delimiter) < 0 {
			continue
		}
		titles := line.Uncommented().Titles(delimiter)
		if len(titles) < 2 {
			continue
		}
		if len(titles) == f.RowWidth {
			titles = titles[f.Skip:]
		}
		if matches, isHeader := f.Matches(titles); isHeader {
			return matches && delimiter == f.Delimiter, true
		}
	}
	return false, false
}
