package cell

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// ErrNotNumber continues a sentence as the errors of [Whole] do.
var ErrNotNumber = errors.New("is not a number")

// Decimal is the number Digits × 10^Exponent. Each number has one form, so == compares two: a whole
// number that fits has the Exponent 0, and the Digits of any other do not end in 0.
type Decimal struct {
	Digits   int64
	Exponent int32
}

// ParseDecimal reads a number with an optional sign, decimal mark and exponent. It drops the digits that
// do not fit in Digits, which holds 18 at least.
func ParseDecimal[T Text](text T) (Decimal, error) {
	if d, ok := shortDecimal(text); ok {
		return d, nil
	}
	sign := int64(1)
	if len(text) > 1 && text[0] == '-' && text[1] != '+' {
		sign, text = -1, text[1:]
	}
	if len(text) > 1 && text[0] == '.' && isDigit(text[1]) {
		text = T("0" + string(text))
	}
	s, err := scanDecimal(text)
	switch {
	case errors.Is(err, ErrGrouped):
		return Decimal{}, err
	case err != nil:
		return Decimal{}, ErrNotNumber
	case s.mayBeGrouped() && s.mark == ',':
		return Decimal{}, ErrAmbiguous
	}
	var digits int64
	exponent, full := s.exponent-len(s.fraction), false
	for _, part := range [...]T{s.whole, s.fraction} {
		for i := range len(part) {
			digit := int64(part[i] - '0')
			full = full || (digits >= math.MaxInt64/10 && digits > (math.MaxInt64-digit)/10)
			if full {
				exponent++
			} else {
				digits = digits*10 + digit
			}
		}
	}
	return NewDecimal(sign*digits, int32(exponent)), nil
}

// shortDecimal reads the usual spelling: a few digits, perhaps with a point among them.
func shortDecimal[T Text](text T) (d Decimal, ok bool) {
	point := -1
	for i := range len(text) {
		switch c := text[i]; {
		case isDigit(c):
			d.Digits = d.Digits*10 + int64(c-'0')
		case c == '.' && point < 0 && i > 0:
			point = i
		default:
			return d, false
		}
	}
	if point >= 0 {
		d = NewDecimal(d.Digits, int32(point+1-len(text)))
	}
	return d, 0 < len(text) && len(text) <= 18
}

// NewDecimal returns digits × 10^exponent.
func NewDecimal(digits int64, exponent int32) Decimal {
	if digits == 0 || exponent == 0 {
		return Decimal{Digits: digits}
	}
	for digits%10 == 0 {
		digits /= 10
		exponent++
	}
	whole := digits
	for range exponent {
		if max(whole, -whole) > math.MaxInt64/10 {
			return Decimal{digits, exponent}
		}
		whole *= 10
	}
	return Decimal{whole, min(exponent, 0)}
}

// Cmp returns -1, 0 or 1 as d is less than, equal to or greater than o.
func (d Decimal) Cmp(o Decimal) int {
	for d.Exponent > o.Exponent {
		if max(d.Digits, -d.Digits) > math.MaxInt64/10 {
			return cmp.Compare(d.Digits, 0)
		}
		d = Decimal{d.Digits * 10, d.Exponent - 1}
	}
	if d.Exponent < o.Exponent {
		return -o.Cmp(d)
	}
	return cmp.Compare(d.Digits, o.Digits)
}

// String writes d with no exponent.
func (d Decimal) String() string {
	if d.Digits < 0 {
		return "-" + Decimal{-d.Digits, d.Exponent}.String()
	}
	digits, decimals := strconv.FormatInt(d.Digits, 10), -int(d.Exponent)
	if decimals <= 0 {
		return digits + strings.Repeat("0", -decimals)
	}
	digits = strings.Repeat("0", max(0, decimals+1-len(digits))) + digits
	return digits[:len(digits)-decimals] + "." + digits[len(digits)-decimals:]
}

// Rat returns d as a fraction.
func (d Decimal) Rat() *big.Rat {
	r, _ := new(big.Rat).SetString(d.String())
	return r
}

// Float64 returns the float nearest to d.
func (d Decimal) Float64() float64 {
	if d.Exponent <= 0 && d.Exponent >= -22 && max(d.Digits, -d.Digits) < 1<<53 {
		return float64(d.Digits) / math.Pow10(int(-d.Exponent)) // Both are exact, so this rounds only once.
	}
	f, _ := d.Rat().Float64()
	return f
}
