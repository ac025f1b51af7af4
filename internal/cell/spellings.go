package cell

import (
	"regexp"
	"strconv"
)

// Spellings is the set of ways in which a column's values are written. It tells which type holds them all.
type Spellings uint8

// A LongInteger has more digits than a float holds. A GroupedNumber is a PlainNumber, such as 1.234, whose point may group thousands.
const (
	ShortInteger Spellings = 1 << iota
	LongInteger
	PlainNumber
	GroupedNumber
	OtherText
)

// plainNumber matches what a float gives back. It leaves out 007, 1.10 and 1234e56, which may be names.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})(\.0|\.0*(\d{0,16}[1-9]))?([eE][-+]\d{1,2})?$`)

// Add takes in one more value.
func (s *Spellings) Add(value []byte) {
	if len(value) == 0 || *s&OtherText != 0 {
		return
	}
	const maxFloatDigits = 15
	var digits [20]byte
	n, err := strconv.ParseInt(string(value), 10, 64)
	switch isInteger := err == nil && string(strconv.AppendInt(digits[:0], n, 10)) == string(value); {
	case isInteger && len(value) <= maxFloatDigits:
		*s |= ShortInteger
	case isInteger:
		*s |= LongInteger
	case !plainNumber.Match(value):
		*s |= OtherText
	case MayBeGrouped(value):
		*s |= GroupedNumber
	default:
		*s |= PlainNumber
	}
}
