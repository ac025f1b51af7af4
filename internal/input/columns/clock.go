package columns

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
)

// unitWords are the units that a column's name may end in. Some are not read, but must not pass for another.
var unitWords = map[string]string{
	"s": "s", "sec": "s", "secs": "s", "second": "s", "seconds": "s",
	"ms": "ms", "msec": "ms", "msecs": "ms", "milli": "ms", "millis": "ms", "millisecond": "ms", "milliseconds": "ms",
	"us": "us", "usec": "us", "usecs": "us", "micro": "us", "micros": "us", "microsecond": "us", "microseconds": "us",
	"ns": "ns", "nsec": "ns", "nsecs": "ns", "nano": "ns", "nanos": "ns", "nanosecond": "ns", "nanoseconds": "ns",
	"min": "minutes", "mins": "minutes", "minutes": "minutes", "h": "hours", "hrs": "hours", "hours": "hours", "days": "days",
}

// cutUnit finds the unit that a column's title ends in, as in time_ms or "Timestamp (in seconds)". rest is
// [cell.Name] of what comes before it.
func cutUnit(title string) (rest, unit string) {
	words := slices.DeleteFunc(cell.Words(title), func(w string) bool { return w == "in" || w == "unix" || w == "epoch" })
	if len(words) == 0 || (len(words) == 1 && len(words[0]) == 1) {
		return "", ""
	}
	return strings.Join(words[:len(words)-1], ""), unitWords[words[len(words)-1]]
}

// timeKind says how a file writes its times. A number among date-times is a bad row, and the reverse.
type timeKind int8

const (
	numberTimes timeKind = iota
	dateTimes
	eitherTimes
)

// Clock reads the times of one file.
type Clock struct {
	*cell.Calendar
	// Origin is the time that the number 0 stands for.
	Origin datatypes.Micros

	kind timeKind
	// unit is that of a number. With none, a number must be whole microseconds.
	unit  string
	power int
	// recent refuses a number that is not a recent time since 1970, such as a spreadsheet's count of days.
	recent bool
	// sizeGivesUnit reads a time since 1970 in a finer unit if it has too many digits for seconds.
	sizeGivesUnit bool
	// traceTitles means that the columns are certainly a trace's, even if the flags read its types in their own way.
	traceTitles bool
	// decimalCommas means that some of the first times have one.
	decimalCommas bool
}

// IsTime reports whether text looks like a time of the file.
func (c *Clock) IsTime(text []byte) bool { return cell.IsTime(text) || c.IsDateTime(text) }

// SetUnit takes the unit that the file gives its time column, unless the flags give another.
func (l *Layout) SetUnit(unit string) error {
	given, title := l.Flags.Spec.Layout.TimeUnit, l.Title(spec.Time)
	switch _, known := spec.UnitPowers[unit]; {
	case unit != "" && !known && given == "":
		return fault.Errorf("has the time column %q, in %s; times are read in s, ms, us or ns, as {time_unit} says", title, unit)
	case known && given != "" && given != unit:
		return fault.Errorf("has the time column %q, in %s, but {time_unit} is %s", title, unit, given)
	}
	l.Clock.unit = cmp.Or(given, unit)
	l.Clock.traceTitles = l.Positional || l.Name(spec.Job) == "collectionid" || l.hasField("missing_info")
	l.Clock.power, l.BareTimes = spec.UnitPowers[l.Clock.unit], l.Clock.unit == "" && !l.Dated
	return nil
}

// SeeTimes decides from some of a file's times whether they are date-times.
func (l *Layout) SeeTimes(samples ...[]byte) {
	lead := 0
	for _, text := range samples {
		if cell.StartsWithDate(text) {
			lead++
		} else if cell.IsTime(text) {
			lead--
		}
	}
	c := &l.Clock
	c.decimalCommas = slices.ContainsFunc(samples, func(text []byte) bool { return cell.IsNumber(text) && bytes.ContainsRune(text, ',') })
	if lead > 0 || (lead == 0 && slices.ContainsFunc(samples, cell.StartsWithDate)) || cell.StartsWithDate(l.Roles[spec.Time].Fixed) || c.HasFormat() {
		c.kind = max(c.kind, dateTimes)
		l.Dated, l.Trace, l.BareTimes = true, false, false
	}
}

// AllowEither lets each time be a number or a date-time.
func (c *Clock) AllowEither() { c.kind = eitherTimes }

// AllowRecent lets each time be a date-time, or a number that is a recent time since 1970.
func (c *Clock) AllowRecent() { c.kind, c.recent = eitherTimes, true }

var (
	errAmongNumbers = errors.New("is a date-time, but the file's other times are numbers")
	errAmongDates   = errors.New("is a number, but the file's other times are date-times")
	errNoUnit       = fault.Errorf("is not a whole number of microseconds; if it is in another unit, set {time_unit}")
	otherDateTime   = regexp.MustCompile(`\d[/.-](\d\d?|[A-Za-z]{3})[/.-]\d|\d:\d\d`)
)

// earliest keeps the distance between two real times from overflowing.
const earliest = -1 << 60

// When these years start, in microseconds since 1970.
const (
	Year1990  = 631152000e6
	Year2100  = 4102444800e6
	Year10000 = 253402300800e6
)

// NumberUnit returns the unit of a time if that is just a number of them, and otherwise 0.
func (c *Clock) NumberUnit() time.Duration {
	if c.kind != numberTimes || c.HasFormat() || c.Origin != 0 || c.sizeGivesUnit {
		return 0
	}
	return time.Duration(math.Pow10(c.power + 3))
}

// Latest returns the largest time that a number may give, besides [datatypes.AfterTrace]. A unit that leads
// further is the wrong one.
func (c *Clock) Latest() datatypes.Micros {
	if c.unit == "" {
		return datatypes.AfterTrace - 1
	}
	return Year10000 - 1
}

// NeedsUnit reports whether nothing gives the unit of a time that is a number, so that only its size can show it.
func (l *Layout) NeedsUnit() bool {
	return l.Clock.unit == "" && l.Clock.kind != dateTimes && !l.Trace && !l.Clock.traceTitles
}

// MayBeNoTrace reports whether the times are read as a trace's microseconds for no better reason than the
// titles job_id and event_type, which any log may have.
func (l *Layout) MayBeNoTrace() bool {
	hasYear := func(a alias) bool { return a.year != 0 }
	return l.Trace && l.BareTimes && l.Flags.Spec.Year == 0 && !l.Clock.traceTitles && !l.Flags.ByPosition() && !slices.ContainsFunc(l.aliases, hasYear)
}

// Time reads a time. ambiguous means that it is a local one which the clocks showed twice. It is then the
// earlier instant, and [cell.Calendar.Later] gives the other.
func (l *Layout) Time(text []byte) (t datatypes.Micros, ambiguous bool, err error) {
	c, signed := &l.Clock, !l.Flags.NoNegativeTimes && !l.Trace
	var n int64
	if c.kind == dateTimes || c.HasFormat() || (c.kind == eitherTimes && cell.StartsWithDate(text)) {
		if l.BatchLog {
			n, ambiguous, err = c.ParseWithClock(text)
		} else {
			n, ambiguous, err = c.Parse(text)
		}
		if ambiguous && l.Flags.Spec.Layout.RepeatedHour == "later" {
			n, ambiguous = c.Later(n), false
		}
		if err != nil && !c.HasFormat() && cell.IsNumber(text) {
			err = errAmongDates
		}
		if n < 0 && !signed {
			err = cell.ErrBefore1970
		}
		return datatypes.Micros(n), ambiguous, err
	}
	plain, err := l.Plain(nil, l.Roles[spec.Time].Place, text, c.decimalCommas)
	if err != nil && !cell.StartsWithDate(text) && !otherDateTime.Match(text) {
		return 0, false, err
	} else if err != nil {
		plain = text
	}
	if signed && len(text) > 1 && text[0] == '-' {
		n, err = c.number(plain[1:])
		n = -n
	} else {
		n, err = c.number(plain)
	}
	switch t = datatypes.Micros(n); {
	case err != nil:
		return 0, false, c.explain(text, err)
	case t < earliest:
		return 0, false, errors.New("lies too far before 0")
	case c.recent && !SinceEpoch(t, t):
		return 0, false, cell.ErrNotDateTime
	case l.NeedsUnit() && !SinceEpoch(t, t):
		return 0, false, errWhichUnit(plain)
	case t > c.Latest() && t <= datatypes.AfterTrace-1e6: // A trace's 2^63-1 may have been cut to whole seconds.
		return 0, false, fault.Errorf("lies past the year 9999 if it is in %s; check {time_unit}", c.unit)
	}
	return c.Origin + min(t, datatypes.AfterTrace-c.Origin), false, nil
}

func (c *Clock) number(text []byte) (micros int64, err error) {
	if c.unit == "" {
		return cell.Time(text)
	}
	return cell.Scaled(text, c.powerOf(text))
}

// explain gives the likeliest cause for text that was not read. err is what it lacks as a number.
func (c *Clock) explain(text []byte, err error) error {
	_, scaledErr := cell.Scaled(text, 0)
	switch {
	case cell.StartsWithDate(text):
		return errAmongNumbers
	case c.recent, errors.Is(err, cell.ErrNotWhole) && otherDateTime.Match(text):
		return cell.ErrNotDateTime
	case c.unit == "" && errors.Is(err, cell.ErrAmbiguous):
		return fault.Errorf("%w, and {time_unit} if it is not in microseconds", err)
	case c.unit == "" && scaledErr == nil && unitThatFits(text) != "":
		return errWhichUnit(text)
	case c.unit == "" && scaledErr == nil:
		return errNoUnit
	case c.unit != "" && errors.Is(err, cell.ErrNotWhole):
		return cell.ErrNotNumber
	case c.power > 0 && errors.Is(err, cell.ErrTooLarge):
		return fault.Errorf("is too large for a time in %s; check {time_unit}", c.unit)
	}
	return err
}

// errWhichUnit is for a number that is no recent date in microseconds.
func errWhichUnit(number []byte) error {
	unit := unitThatFits(number)
	if unit == "" {
		return fault.Errorf("is a number with no unit, and in none is it a date from 1990 to 2100; set {time_unit} to s, ms, us or ns")
	}
	micros, _ := cell.Scaled(number, spec.UnitPowers[unit])
	return fault.Errorf("is a number with no unit; with {time_unit} %s it is %s", unit, time.UnixMicro(micros).UTC().Format(time.RFC3339))
}

// unitThatFits returns the one in which a number is a date from 1990 to 2100, or "". No two units overlap there.
func unitThatFits(number []byte) string {
	for unit, power := range spec.UnitPowers {
		if n, err := cell.Scaled(number, power); err == nil && SinceEpoch(datatypes.Micros(n), datatypes.Micros(n)) {
			return unit
		}
	}
	return ""
}

// SinceEpoch reports whether times that are numbers evidently count from 1970: all lie between 1990 and 2100.
func SinceEpoch(first, last datatypes.Micros) bool { return first >= Year1990 && last < Year2100 }
