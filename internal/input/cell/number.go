// Package cell reads the text of one cell, in the spellings that spreadsheets and data frames give it.
// It takes a spelling only if the value is certain.
package cell

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Each of these errors continues a sentence that starts with the column and its text: see [Explain].
var (
	ErrNotWhole = errors.New("is not a whole number")
	ErrNegative = errors.New("is negative")
	ErrTooLarge = errors.New("is larger than 2^63-1")
	ErrRounded  = errors.New("has lost digits, as happens when a spreadsheet or a float rounds a long number; " +
		"export the column again as whole numbers")
	ErrGrouped   = errors.New("has thousands separators; export the column again as plain digits")
	ErrAmbiguous = errors.New("could have a decimal mark or a thousands separator; export the column again as plain digits")
)

var grouped = regexp.MustCompile(`^\d{1,3}([,.'_ \x{a0}\x{202f}]\d{3})+$`)

// Text is a cell's content.
type Text interface{ string | []byte }

// Explain says what is wrong with a column's text.
func Explain(column, text string, cause error) error {
	if text == "" {
		return fmt.Errorf("the %s is empty", column)
	}
	const most = 40
	if len(text) > most {
		text = text[:most] + "..."
	}
	return fmt.Errorf("the %s %q %w", column, text, cause)
}

// Absent reports whether text is empty, or a word that tools write for an empty cell.
func Absent[T Text](text T) bool {
	switch string(text) {
	case "", "NA", "N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", `\N`:
		return true
	}
	return false
}

// Whole reads a number from 0 to 2^63-1: 123, 123.0, 123,0 or, if no digit is missing, 1.23e2.
func Whole[T Text](text T) (int64, error) {
	n, err := unsigned(text)
	if err == nil && n > math.MaxInt64 {
		return 0, ErrTooLarge
	}
	return int64(n), err
}

// Time is [Whole], but also knows what exporters make of 2^63-1, the time after the trace: 2^64-1, and
// the nearest float64 to either.
func Time[T Text](text T) (int64, error) {
	n, err := unsigned(text)
	if err == nil && n <= math.MaxInt64 {
		return int64(n), nil
	}
	if n == math.MaxUint64 {
		return math.MaxInt64, nil
	}
	if _, rest := cutDigits(text); len(rest) > 0 && (rest[0] == '.' || rest[0] == ',') {
		if f, err := Float(string(text)); err == nil && (f == 1<<63 || f == 1<<64) {
			return math.MaxInt64, nil
		}
	}
	if err == nil {
		err = ErrTooLarge
	}
	return 0, err
}

// Signed is [Whole] with an optional minus sign.
func Signed(text string) (int64, error) {
	digits, negative := strings.CutPrefix(text, "-")
	n, err := Whole(digits)
	if negative {
		n = -n
	}
	return n, err
}

// Float reads a finite number with a decimal point or a decimal comma.
func Float(text string) (float64, error) {
	f, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, errors.New("is not a number")
	}
	return f, nil
}

func unsigned[T Text](text T) (uint64, error) {
	if len(text) > 0 && text[0] == '+' {
		text = text[1:]
	} else if len(text) > 1 && text[0] == '-' && isDigit(text[1]) {
		return 0, ErrNegative
	}
	whole, rest := cutDigits(text)
	if len(whole) == 0 {
		return 0, ErrNotWhole
	}
	fraction := rest[:0]
	if len(rest) > 0 && (rest[0] == '.' || rest[0] == ',') {
		fraction, rest = cutDigits(rest[1:])
	}
	shift := 0
	if len(rest) > 0 {
		exponent, err := strconv.Atoi(string(rest[1:]))
		if err != nil || rest[0]|0x20 != 'e' || exponent < 0 {
			if grouped.MatchString(string(text)) {
				return 0, ErrGrouped
			}
			return 0, ErrNotWhole
		}
		if exponent > len(fraction) {
			return 0, ErrRounded
		}
		shift = exponent
	} else if len(fraction) == 3 && len(whole) <= 3 && whole[0] != '0' {
		return 0, ErrAmbiguous
	}
	for i := shift; i < len(fraction); i++ {
		if fraction[i] != '0' {
			return 0, ErrNotWhole
		}
	}
	n, fits := accumulate(0, whole)
	if fits {
		n, fits = accumulate(n, fraction[:shift])
	}
	switch {
	case !fits:
		return 0, ErrTooLarge
	case shift > 0 && n > 1<<53:
		// Only a float is written with an exponent, and from here on a float64 skips whole numbers.
		return 0, ErrRounded
	}
	return n, nil
}

func accumulate[T Text](n uint64, digits T) (sum uint64, fits bool) {
	for i := range len(digits) {
		d := uint64(digits[i] - '0')
		if n >= math.MaxUint64/10 && (n > math.MaxUint64/10 || d > math.MaxUint64%10) {
			return 0, false
		}
		n = n*10 + d
	}
	return n, true
}

func cutDigits[T Text](text T) (digits, rest T) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

func isDigit(c byte) bool { return c-'0' <= 9 }
