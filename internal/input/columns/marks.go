package columns

import "example.com/jobstages/internal/cell"

// Plain is [cell.Mark.Plain] for the cell at a place. Where the flags name no mark, it refuses a number such
// as 1.200 if the file has semicolons or the column is known to have decimal commas.
func (l *Layout) Plain(room []byte, place int, text []byte, hasCommas bool) ([]byte, error) {
	mark := l.Flags.mark
	switch {
	case mark == 0 && !l.DecimalCommas && !hasCommas:
		return text, nil
	case !l.IsText(place, text):
		return text, nil
	case mark == 0 && cell.MayBeGrouped(text):
		return nil, cell.ErrAmbiguous
	}
	return mark.Plain(room, text)
}

// IsText reports whether the cell at a place was stored as text, whose decimal mark is its writer's choice.
func (l *Layout) IsText(place int, text []byte) bool {
	return l.IsTyped == nil || !l.IsTyped(place, text)
}
