package delimited

import (
	"bytes"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
)

// Fits reports whether a line could be a row of the file.
func (f *File) Fits(line text.Line) bool { return f.Layout.Fits(f.cellsOf(line)) }

func (f *File) cellsOf(line text.Line) [][]byte {
	cells := line.CellsOf(f.Delimiter, f.RowWidth)
	if cells == nil && f.allowsWidth(line.Cells(f.Delimiter)) {
		return line.Cells(f.Delimiter)
	} else if cells == nil {
		return nil
	}
	return cells[f.Skip:]
}

// seeRows learns from the first rows how the times are written, and whether the cells are padded.
func (f *File) seeRows(sample []text.Line) {
	var times [][]byte
	padded := 0
	for _, line := range sample {
		times = append(times, f.Roles[spec.Time].Of(f.cellsOf(line)))
		// Spaces may belong to other text, but not to a time or a type.
		if (f.Named || f.NamedTasks || len(f.Values) > 0) && (f.IsPadded(line, f.Roles[spec.Time].Place) || f.IsPadded(line, f.Roles[spec.Type].Place)) {
			padded++
		}
	}
	f.SeeTimes(times...)
	f.Padded = f.Padded || 2*padded > len(sample)
}

// IsPadded reports whether the line's cell at a place is bare, and has spaces around it.
func (f *File) IsPadded(line text.Line, place int) bool {
	raw, _ := text.Dialect{Delimiter: f.Delimiter}.Split(nil, line.Text)
	trimmed, _ := text.Dialect{Delimiter: f.Delimiter, Padded: true}.Split(nil, line.Text)
	i := f.Skip + place
	return place >= 0 && i < len(raw) && len(raw[i]) != len(trimmed[i])
}

// Arrangement is where rows have the columns of the 2011 trace. A data frame's index may come before them,
// or an empty cell after them.
type Arrangement struct {
	Width, Skip int
	// Fits counts the rows that have them there.
	Fits int
}

// FindPublished returns the arrangement of a table's columns that fits the most lines.
func FindPublished(lines []text.Line, delimiter byte, table spec.Table) Arrangement {
	n := len(columns.Published[table])
	best := Arrangement{Width: n}
	for _, a := range []Arrangement{best, {Width: n + 1}, {Width: n + 1, Skip: 1}} {
		for _, line := range lines {
			cells := line.CellsOf(delimiter, a.Width)
			if cells == nil || (a.Skip > 0 && !cell.IsNumber(cells[0])) || (a.Skip+n < a.Width && len(cells[n]) > 0) {
				continue
			}
			if columns.FitsPublished(cells[a.Skip:a.Skip+n], table) {
				a.Fits++
			}
		}
		if a.Fits > best.Fits {
			best = a
		}
	}
	return best
}

// RecordShape returns the delimiter and the number of cells of the first row of data, which stands alone.
func RecordShape(data []byte) (delimiter byte, width int) {
	first := data[:bytes.IndexByte(data, '\n')]
	for _, candidate := range text.Delimiters[:text.CommonDelimiters] {
		if n := bytes.Count(first, []byte{candidate}) + 1; n > width {
			delimiter, width = candidate, n
		}
	}
	if bytes.IndexByte(first, '"') >= 0 {
		length, _ := text.RowLength(data, delimiter, 0)
		cells, _ := text.SplitCells(nil, data[:length-1], delimiter)
		width = len(cells)
	}
	return delimiter, width
}

// Headerless opens text that is all rows. ofRecord gives the file for a broker's record of some shape, and
// ofSample the one for the first rows of a file.
func Headerless(
	head *format.Head, ofRecord func(delimiter byte, width int) (*File, error), ofSample func(sample []text.Line) (*File, error),
) (*format.Table, error) {
	if head.Record {
		f, err := ofRecord(RecordShape(head.Data))
		if err != nil {
			return nil, err
		}
		return f.Table(head.Lines[0], nil), nil
	}
	sample := head.Rows()
	if len(sample) == 0 {
		return nil, nil
	}
	f, err := ofSample(sample)
	if err != nil && !slices.ContainsFunc(sample, text.Line.IsData) {
		return nil, head.NotATable(err)
	} else if err != nil {
		return nil, err
	}
	return f.Table(sample[0], sample), nil
}
