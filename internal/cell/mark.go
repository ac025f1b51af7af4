package cell

import (
	"bytes"

	"example.com/jobstages/internal/sdk/fault"
)

// Mark is the decimal mark that the user has named. The other sign groups thousands. 0 is none.
type Mark byte

// Marks has them by the names that users give.
var Marks = map[string]Mark{"": 0, "point": '.', "comma": ','}

var errOtherMark = fault.Errorf("does not have the decimal mark that {decimal} gives")

// Plain returns a number in a spelling that this package reads in one way only: with no thousands separators,
// and with a point. The result may be in room. Text that is no number stays none.
func (m Mark) Plain(room, text []byte) ([]byte, error) {
	if m == 0 {
		return text, nil
	}
	separator := byte('.' + ',' - m)
	unsigned := bytes.TrimLeft(text, "+-")
	first, rest := cutDigits(unsigned)
	if len(rest) < 2 || (rest[0] != separator && rest[0] != byte(m)) || !isDigit(rest[1]) {
		return text, nil
	}
	plain := append(room[:0], text[:len(text)-len(unsigned)]...)
	if !bytes.ContainsAny(rest, "eE") {
		plain = append(plain, '0') // With a zero in front, 1.200 cannot be taken for twelve hundred.
	}
	plain = append(plain, first...)
	for len(rest) > 0 && rest[0] == separator {
		var group []byte
		group, rest = cutDigits(rest[1:])
		if len(group) != 3 || len(first) == 0 || len(first) > 3 || first[0] == '0' {
			return nil, errOtherMark
		}
		plain = append(plain, group...)
	}
	switch {
	case bytes.IndexByte(rest, separator) >= 0:
		return nil, errOtherMark
	case len(rest) > 0 && rest[0] == byte(m):
		plain, rest = append(plain, '.'), rest[1:]
	}
	return append(plain, rest...), nil
}
