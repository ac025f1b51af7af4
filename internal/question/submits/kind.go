package submits

import (
	"regexp"
	"slices"
	"strconv"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/table"
)

// kind is the narrowest type that holds all values of a kept column without loss.
type kind int8

// Each kind holds those before it, but a number does not hold a longInteger.
const (
	empty kind = iota
	integer
	longInteger
	number
	text
)

// kindsOf returns the kind of each of the kept columns. It takes a pass over all rows, as a table's
// columns are fixed before its first row. With pointMayGroup, 1.234 is text, since it may be a whole number.
func kindsOf(jobs []job.Packed, columns int, pointMayGroup bool) []kind {
	kinds := make([]kind, columns)
	for _, packed := range jobs {
		if !slices.ContainsFunc(kinds, func(k kind) bool { return k != text }) {
			break
		}
		for state := range packed.All() {
			for row := range state.Rows.All() {
				for i := range kinds {
					kinds[i].widen(row.Cells[1+i])
					if pointMayGroup && cell.MayBeGrouped(row.Cells[1+i]) {
						kinds[i] = text
					}
				}
			}
		}
	}
	return kinds
}

// plainNumber matches what a float gives back. It leaves out 007, 1.10 and 1234e56, which may be names.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})(\.0|\.0*(\d{0,16}[1-9]))?([eE][-+]\d{1,2})?$`)

// widen makes k hold one more value.
func (k *kind) widen(value []byte) {
	if len(value) == 0 || *k == text {
		return
	}
	const maxFloatDigits = 15
	var digits [20]byte
	n, err := strconv.ParseInt(string(value), 10, 64)
	needed := text
	switch isInteger := err == nil && string(strconv.AppendInt(digits[:0], n, 10)) == string(value); {
	case isInteger && len(value) <= maxFloatDigits:
		needed = integer
	case isInteger:
		needed = longInteger
	case plainNumber.Match(value):
		needed = number
	}
	if min(*k, needed) == longInteger && max(*k, needed) == number {
		needed = text
	}
	*k = max(*k, needed)
}

func (k kind) column(name string) []table.Column {
	switch k {
	case integer, longInteger:
		return table.Ints(name)
	case number:
		return table.Numbers(name)
	}
	return table.Texts(name)
}

// add writes a value that the kind was found to hold.
func (k kind) add(w *table.Writer, value []byte) {
	if k == text || len(value) == 0 {
		w.Text(string(value))
	} else if whole, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		w.Int(whole)
	} else {
		fraction, _ := strconv.ParseFloat(string(value), 64)
		w.Float(fraction)
	}
}
