package csv

import (
	"regexp"
	"slices"

	"example.com/jobstages/internal/input/delimited"
	"example.com/jobstages/internal/input/format"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// likeTime matches a number, and a date or a time of day in any spelling.
var likeTime = regexp.MustCompile(`^-?[\d.,]+$|\d:\d\d|\d[/.-]\w+[/.-]\d`)

// arrangeByPosition returns the file whose columns the flags give by position.
func arrangeByPosition(head *format.Head, sample []text.Line, delimiter byte) (*delimited.File, error) {
	f, err := newByPosition(head, delimiter, rowWidth(head, sample, delimiter))
	if err != nil {
		return nil, err
	}
	// A row that is merely bad gets a message of its own, and one of another type needs no time.
	couldBeRow := func(line text.Line) bool {
		cells := line.Cells(delimiter)
		_, typeErr := f.Type(f.Roles[spec.Type].Of(cells))
		return f.Fits(line) || likeTime.Match(f.Roles[spec.Time].Of(cells)) || (f.Has(spec.Type) && typeErr == nil)
	}
	if !slices.ContainsFunc(sample, couldBeRow) {
		return nil, fault.Errorf("%w: its first lines have no time in column %d, which %s gives, and line %d is %.60q",
			format.ErrUnknown, f.Flags.Position(spec.Time), f.Flags.Table.Setting(), sample[0].Number, text.Trim(sample[0].Text))
	}
	if found := findPublished(sample, delimiter, head.Flags.Table); 2*found.fits > len(sample) {
		f.SetPublished(found.skip)
		f.MinWidth = 0 // A row of the trace with another width was cut or spoilt.
	}
	return f, nil
}

func newByPosition(head *format.Head, delimiter byte, width int) (*delimited.File, error) {
	l, err := head.Layout(make([]string, width))
	if err != nil {
		return nil, err
	}
	f := delimited.New(l, delimiter)
	f.MinWidth = head.Flags.LastPosition()
	return f, nil
}

// rowWidth returns that of most rows, or of a wider one if they lack a position that is asked for.
func rowWidth(head *format.Head, sample []text.Line, delimiter byte) int {
	width := commonWidth(sample, delimiter)
	for _, row := range sample {
		if width < head.Flags.LastPosition() {
			width = max(width, len(row.Cells(delimiter)))
		}
	}
	return width
}

// countByPosition counts the rows that fit the positions.
func countByPosition(head *format.Head, sample []text.Line, delimiter byte) (fits int) {
	f, err := newByPosition(head, delimiter, rowWidth(head, sample, delimiter))
	for _, row := range sample {
		if err == nil && f.Fits(row) {
			fits++
		}
	}
	return fits
}
