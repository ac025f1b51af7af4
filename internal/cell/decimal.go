package cell

import (
	"bytes"
	"math"
	"strconv"
)

// decimal is a number as it was written.
type decimal[T Text] struct {
	whole, fraction T
	// mark is the decimal mark, or 0.
	mark byte
	// power is the rest, from the e on, and exponent its value.
	power    T
	exponent int
}

func scanDecimal[T Text](text T) (d decimal[T], err error) {
	const mostExponent = 400
	if len(text) > 0 && text[0] == '+' {
		text = text[1:]
	} else if len(text) > 1 && text[0] == '-' && isDigit(text[1]) {
		return d, ErrNegative
	}
	if d.whole, d.power = cutDigits(text); len(d.whole) == 0 {
		return d, ErrNotWhole
	}
	if len(d.power) > 0 && (d.power[0] == '.' || d.power[0] == ',') {
		d.mark = d.power[0]
		d.fraction, d.power = cutDigits(d.power[1:])
	}
	if len(d.power) == 0 {
		return d, nil
	}
	d.exponent, err = strconv.Atoi(string(d.power[1:]))
	switch {
	case err == nil && d.power[0]|0x20 == 'e' && -mostExponent < d.exponent && d.exponent < mostExponent:
		return d, nil
	case grouped.MatchString(string(text)):
		return d, ErrGrouped
	}
	return d, ErrNotWhole
}

// mayBeGrouped reports whether the mark could be a thousands separator, as in 1.000.
func (d *decimal[T]) mayBeGrouped() bool {
	return len(d.power) == 0 && len(d.fraction) == 3 && len(d.whole) <= 3 && d.whole[0] != '0'
}

// leavesOutOnlyZeros judges scientific notation that stops before the units' digit. Some writers give the
// fewest digits that keep the value, and others a fixed few whatever is lost. They spell differently:
//
//   - Java, Rust and Arrow, which are exact, do not write the exponent as a sign and two digits.
//   - Spreadsheets, which round, write E+09.
//   - R and C both write e+09. R is exact, and does so only to save space. C's %g, as in awk, rounds to
//     six digits, and its %e pads with zeros.
func (d *decimal[T]) leavesOutOnlyZeros() bool {
	padded := len(d.fraction) > 0 && d.fraction[len(d.fraction)-1] == '0'
	if len(d.power) < len("e+09") || d.power[1] != '+' {
		return !padded || len(d.fraction) == 1
	}
	digits := len(d.whole) + len(d.fraction)
	length := digits + min(1, len(d.fraction)) + len(d.power)
	return d.power[0] == 'e' && !padded && digits < 6 && length <= d.exponent
}

// remainder is what follows the units' digit.
type remainder int

const (
	nothing remainder = iota
	underHalf
	halfOrMore
)

// shift returns the whole part of d times 10^power.
func (d *decimal[T]) shift(power int) (n uint64, rest remainder, err error) {
	if d.exponent+min(power, 0) > len(d.fraction) && !d.leavesOutOnlyZeros() {
		return 0, nothing, ErrRounded
	}
	point := len(d.whole) + d.exponent + power
	for i := range max(point, len(d.whole)+len(d.fraction)) {
		var digit uint64
		if i < len(d.whole) {
			digit = uint64(d.whole[i] - '0')
		} else if i-len(d.whole) < len(d.fraction) {
			digit = uint64(d.fraction[i-len(d.whole)] - '0')
		}
		switch {
		case i == point && digit >= 5:
			rest = halfOrMore
		case i >= point:
			rest = max(rest, remainder(min(digit, 1)))
		case n >= math.MaxUint64/10 && (n > math.MaxUint64/10 || digit > math.MaxUint64%10):
			return 0, nothing, ErrTooLarge
		default:
			n = n*10 + digit
		}
	}
	if d.exponent > 0 && n > 1<<53 {
		// Only a float is written with an exponent, and from here on a float64 skips whole numbers.
		return 0, nothing, ErrRounded
	}
	return n, rest, nil
}

// MayBeGrouped reports whether the mark in a number could be a thousands separator.
func MayBeGrouped(text []byte) bool {
	if n := len(text); n < len("1.000") || isDigit(text[n-4]) {
		return false
	}
	d, err := scanDecimal(bytes.TrimPrefix(text, []byte("-")))
	return err == nil && d.mayBeGrouped()
}
