package publish

import (
	"regexp"
	"strconv"
)

// Kind is the narrowest type that holds all values of a kept column without loss.
type Kind int8

// Each kind holds those before it, but a Number does not hold a LongInteger.
const (
	Empty Kind = iota
	Integer
	LongInteger
	Number
	Text
)

// plainNumber matches what a float gives back. It leaves out 007, 1.10 and 1234e56, which may be names.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})(\.0|\.0*(\d{0,16}[1-9]))?([eE][-+]\d{1,2})?$`)

// Widen makes k hold one more value.
func (k *Kind) Widen(value []byte) {
	if len(value) == 0 || *k == Text {
		return
	}
	const maxFloatDigits = 15
	var digits [20]byte
	n, err := strconv.ParseInt(string(value), 10, 64)
	switch isInteger := err == nil && string(strconv.AppendInt(digits[:0], n, 10)) == string(value); {
	case isInteger && len(value) <= maxFloatDigits:
		*k = k.with(Integer)
	case isInteger:
		*k = k.with(LongInteger)
	case plainNumber.Match(value):
		*k = k.with(Number)
	default:
		*k = Text
	}
}

func (k Kind) with(o Kind) Kind {
	if min(k, o) == LongInteger && max(k, o) == Number {
		return Text
	}
	return max(k, o)
}
