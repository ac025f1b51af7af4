package delimited

import (
	"slices"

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

// seeRows learns from the first rows how the times are written, and whether the cells are padded.
func (f *File) seeRows(sample []text.Line) {
	var times [][]byte
	padded := 0
	readsText := f.Named || f.NamedTasks || len(f.Values) > 0
	// Spaces may belong to other text, but not to a time or a type.
	isTimeOrType := func(place int) bool { return place == f.Roles[spec.Time].Place || place == f.Roles[spec.Type].Place }
	for _, line := range sample {
		times = append(times, f.Roles[spec.Time].Of(f.cellsOf(line)))
		if readsText && slices.ContainsFunc(f.PaddedPlaces(line), isTimeOrType) {
			padded++
		}
	}
	f.SeeTimes(times...)
	f.Padded = f.Padded || 2*padded > len(sample)
}

// PaddedPlaces returns those of the line's cells that are bare, and have spaces around them.
func (f *File) PaddedPlaces(line text.Line) (places []int) {
	raw, _ := text.Dialect{Delimiter: f.Delimiter}.Split(nil, line.Text)
	trimmed, _ := text.Dialect{Delimiter: f.Delimiter, Padded: true}.Split(nil, line.Text)
	for i := f.Skip; i < len(raw); i++ {
		if len(raw[i]) != len(trimmed[i]) {
			places = append(places, i-f.Skip)
		}
	}
	return places
}
