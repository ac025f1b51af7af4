// Package delimited decodes rows of cells with a delimiter between them, for the formats that are such text.
package delimited

import (
	"bytes"
	"slices"

	"example.com/jobstages/internal/input/cell"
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
	t := &format.Table{Layout: f.Layout, Form: "CSV", First: first, NewDecoder: f.newDecoder, Cut: f.WholeRows}
	if f.Delimiter == '\t' {
		t.Form = "TSV"
	}
	return t
}

func (f *File) newDecoder(b *rows.Builder) format.Decoder {
	d := &decoder{f, b}
	result := format.Decoder{Row: d.row, Length: d.length}
	// A repeated header of bare numbers would pass for a plain row.
	if !f.Positional {
		result.Scanner = b.NewScanner(newCutter(f))
	}
	return result
}

type decoder struct {
	*File
	into *rows.Builder
}

// length measures the first row of data, without its "\n".
func (d *decoder) length(data []byte) int {
	first := bytes.IndexByte(data, '\n')
	if bytes.IndexByte(data[:first], '"') >= 0 {
		if length, _ := text.RowLength(data, d.Delimiter); length-1 > first && d.isOneRow(data[:length-1]) {
			return length - 1
		}
	}
	return first
}

// isOneRow judges lines that quotes hold together. Two stray quotes can do that to rows, which must not
// vanish into a cell: they show by having a whole row's delimiters on more than one line.
func (d *decoder) isOneRow(lines []byte) bool {
	whole := 0
	for line := range bytes.Lines(lines) {
		if bytes.Count(line, []byte{d.Delimiter}) == d.RowWidth-1 {
			whole++
		}
	}
	d.into.Cells, _ = text.SplitCells(d.into.Cells[:0], lines, d.Delimiter)
	return len(d.into.Cells) == d.RowWidth && whole <= 1
}

func (d *decoder) row(row []byte) error {
	cells, err := d.SplitInto(d.into.Cells, row, d.RowWidth)
	d.into.Cells = cells
	switch {
	case err != nil:
	case len(cells) != d.RowWidth:
		err = rows.ErrWidth(len(cells), d.RowWidth)
	case d.Positional && d.Repeats[string(text.Trim(row))]:
	default:
		err = d.into.Add(cells[d.Skip:])
	}
	if err != nil {
		return d.skipIfNotData(text.Line{Text: row}, cells, err)
	}
	return nil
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
	if line.IsObject() && bytes.Contains(line.Text, []byte(`"time"`)) {
		return rows.Fatalf("JSON Lines begin here, in a file of delimited text; keep the two in separate files")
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
	if f.Flags.ByPosition() || len(line.Text) > text.MaxQuotedBytes {
		return false, false
	}
	for i, delimiter := range text.Delimiters {
		if (i >= text.CommonDelimiters && delimiter != f.Delimiter) || bytes.IndexByte(line.Text, delimiter) < 0 {
			continue
		}
		titles := line.Uncommented().Titles(delimiter)
		if len(titles) == f.RowWidth {
			titles = titles[f.Skip:]
		}
		if matches, isHeader := f.Matches(titles); isHeader {
			return matches && delimiter == f.Delimiter, true
		}
	}
	return false, false
}
