// Package cell reads the text of one cell, in the spellings that spreadsheets and data frames give it.
// It takes a spelling only if the value is certain.
package cell

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"example.com/jobstages/internal/sdk/fault"
)

// Each of these errors continues a sentence that starts with the column and its text: see [Explain].
var (
	ErrNotWhole = errors.New("is not a whole number")
	ErrNegative = errors.New("is negative")
	ErrTooLarge = errors.New("is larger than 2^63-1")
	ErrRounded  = errors.New("has lost digits, as happens when a spreadsheet or a float rounds a long number; " +
		"export the column again as whole numbers")
	ErrGrouped   = fault.Errorf("has thousands separators; if they are points or commas, set {decimal} to the other sign, or else export the column again as plain digits")
	ErrAmbiguous = fault.Errorf("could have a decimal mark or a thousands separator; set {decimal} to point or comma")
)

var grouped = regexp.MustCompile(`^\d{1,3}([,.'_ \x{a0}\x{202f}]\d{3})+([.,]\d+)?$`)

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
	case "", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "<NA>", `\N`:
		return true
	}
	return false
}

// Whole reads a number from 0 to 2^63-1: 123, 123.0, 123,0 or, if no digit was lost, 1.23e2.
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

// Scaled reads a time with decimals as whole microseconds, of which its unit holds 10^power. What is
// finer is dropped. The time after the trace is known both in that unit and as [Time] knows it.
func Scaled[T Text](text T, power int) (int64, error) {
	d, err := scanDecimal(text)
	switch {
	case err != nil:
		return 0, err
	case d.mayBeGrouped() && d.mark == ',':
		return 0, ErrAmbiguous
	}
	if len(d.whole)+d.exponent > 12 {
		if n, err := Time(text); err == nil && n == math.MaxInt64 {
			return n, nil
		}
		f, _ := Float(string(text))
		f *= math.Pow10(power)
		if math.Abs(f/(1<<63)-1) < 1e-15 && power > 0 {
			return math.MaxInt64, nil
		}
	}
	n, rest, err := d.shift(power)
	// No clock is finer than a nanosecond. More digits are the expansion of a float, which may fall just
	// short of the time that it stands for.
	if len(d.fraction)-d.exponent-power > 3 && rest == halfOrMore && n < math.MaxInt64 {
		n++
	}
	if err == nil && n > math.MaxInt64 {
		return 0, ErrTooLarge
	}
	return int64(n), err
}

// Signed is [Whole] with an optional minus sign.
func Signed[T Text](text T) (int64, error) {
	if len(text) > 0 && text[0] == '-' {
		n, err := Whole(text[1:])
		return -n, err
	}
	return Whole(text)
}

// Float reads a finite number with a decimal point or a decimal comma.
func Float(text string) (float64, error) {
	f, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, ErrNotNumber
	}
	return f, nil
}

func unsigned[T Text](text T) (uint64, error) {
	if n, ok := BareDigits(text); ok {
		return n, nil
	}
	d, err := scanDecimal(text)
	switch {
	case err != nil:
		return 0, err
	case d.mayBeGrouped():
		return 0, ErrAmbiguous
	}
	n, rest, err := d.shift(0)
	if err == nil && rest != nothing {
		return 0, ErrNotWhole
	}
	return n, err
}

// BareDigits reads the usual spelling, if it is too short to overflow.
func BareDigits[T Text](text T) (n uint64, ok bool) {
	const mostDigits = 19
	for i := range len(text) {
		if !isDigit(text[i]) {
			return 0, false
		}
		n = n*10 + uint64(text[i]-'0')
	}
	return n, 0 < len(text) && len(text) <= mostDigits
}

func cutDigits[T Text](text T) (digits, rest T) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// StartsWithDigit reports whether text could be a number or a date.
func StartsWithDigit(text []byte) bool { return len(text) > 0 && isDigit(text[0]) }

// IsNumber reports whether text is a number with no sign.
func IsNumber(text []byte) bool {
	if !StartsWithDigit(text) {
		return false
	}
	_, err := Float(string(text))
	return err == nil
}

// IsTime reports whether text looks like a time: a number of either sign, or a date-time.
func IsTime(text []byte) bool {
	return IsNumber(bytes.TrimPrefix(text, []byte("-"))) || StartsWithDate(text)
}

// Flag reads 0 or 1, or a word for one of them.
func Flag[T Text](text T) (bool, error) {
	if n, err := Whole(text); err == nil && n <= 1 {
		return n == 1, nil
	}
	if flag, err := strconv.ParseBool(string(text)); err == nil {
		return flag, nil
	}
	return false, errors.New("is neither 0 nor 1")
}
