package columns

import (
	"bytes"
	"slices"

	"example.com/jobstages/internal/cell"
)

// Plain is [cell.Mark.Plain] for the cell at a place. Where the flags name no mark, it refuses a number such
// as 1.200 if the file has semicolons or the column is known to have decimal commas.
func (l *Layout) Plain(room []byte, place int, text []byte, hasCommas bool) ([]byte, error) {
	mark := l.Flags.mark
	switch {
	case mark == 0 && !l.DecimalCommas && !hasCommas:
		return text, nil
	case l.IsTyped(place) && bytes.IndexByte(text, ',') < 0:
		return text, nil
	case mark == 0 && cell.MayBeGrouped(text):
		return nil, cell.ErrAmbiguous
	}
	return mark.Plain(room, text)
}

// IsTyped reports whether the format stores a column as numbers, so that a point in its text is a decimal one.
func (l *Layout) IsTyped(place int) bool { return slices.Contains(l.Typed, place) }
