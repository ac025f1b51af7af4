package publish

import (
	"regexp"
	"strconv"
)

// Kind is the narrowest type that holds all values of a kept column without loss.
type Kind int8

// Each kind holds those before it.
const (
	Empty Kind = iota
	Integer
	Number
	Text
)

// plainNumber matches what a float gives back. It leaves out 007 and 1.10, which may be names.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})(\.0|\.\d*[1-9])?([eE][-+]?\d{1,2})?$`)

// Widen makes k hold one more value.
func (k *Kind) Widen(value []byte) {
	if len(value) == 0 || *k == Text {
		return
	}
	var digits [20]byte
	switch n, err := strconv.ParseInt(string(value), 10, 64); {
	case err == nil && string(strconv.AppendInt(digits[:0], n, 10)) == string(value):
		*k = max(*k, Integer)
	case plainNumber.Match(value):
		*k = Number
	default:
		*k = Text
	}
}
