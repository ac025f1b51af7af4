package delimited

import (
	"example.com/jobstages/internal/spec"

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

// seeRows learns from the first rows how the times are written.
func (f *File) seeRows(sample []text.Line) {
	var times [][]byte
	for _, line := range sample {
		times = append(times, f.Roles[spec.Time].Of(f.cellsOf(line)))
	}
	f.SeeTimes(times...)
}
