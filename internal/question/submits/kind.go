package submits

import (
	"strconv"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/question/table"
)

// kindOf returns the narrowest kind that holds all values of a kept column without loss. With pointMayGroup,
// 1.234 is text, since it may be a whole number.
func kindOf(seen cell.Spellings, pointMayGroup bool) table.Kind {
	hasNumbers := seen&(cell.PlainNumber|cell.GroupedNumber) != 0
	switch {
	case seen == 0, seen&cell.OtherText != 0, hasNumbers && seen&cell.LongInteger != 0, pointMayGroup && seen&cell.GroupedNumber != 0:
		return table.Text
	case hasNumbers:
		return table.Number
	}
	return table.Int
}

// addKept writes a value that the kind was found to hold.
func addKept(w *table.Writer, kind table.Kind, value []byte) {
	if kind == table.Text || len(value) == 0 {
		w.Text(string(value))
	} else if whole, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		w.Int(whole)
	} else {
		fraction, _ := strconv.ParseFloat(string(value), 64)
		w.Float(fraction)
	}
}
