package input

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
)

// unitPowers gives the microseconds in each unit of time, as a power of ten.
var unitPowers = map[string]int{"s": 6, "ms": 3, "us": 0, "ns": -3}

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

// clock reads the times of one file.
type clock struct {
	kind timeKind
	// unit is that of a number, and origin the time that 0 stands for. With no unit, a number must be
	// whole microseconds.
	unit   string
	power  int
	origin datatypes.Micros
	zone   *time.Location
	// recent refuses a number that is not a recent time since 1970, such as a spreadsheet's count of days.
	recent bool
}

func clockIn(unit string, zone *time.Location) clock {
	return clock{unit: unit, power: unitPowers[unit], zone: zone}
}

// newClock takes the unit from the settings, or else from the title of the time column.
func newClock(title string, told *settings) (clock, error) {
	var named string
	if title != "" && title != "time" {
		_, named = cutUnit(title)
	}
	switch _, known := unitPowers[named]; {
	case named != "" && !known && told.timeUnit == "":
		return clock{}, fmt.Errorf("has the time column %q, in %s; times are read in s, ms, us or ns, as `TimeUnit` says", title, named)
	case known && told.timeUnit != "" && told.timeUnit != named:
		return clock{}, fmt.Errorf("has the time column %q, in %s, but `TimeUnit` is %s", title, named, told.timeUnit)
	}
	return clockIn(cmp.Or(told.timeUnit, named), told.zone), nil
}

var (
	errAmongNumbers = errors.New("is a date-time, but the file's other times are numbers")
	errAmongDates   = errors.New("is a number, but the file's other times are date-times")
	errNoUnit       = errors.New("is not a whole number of microseconds; if it is in another unit, set `TimeUnit`")
	otherDateTime   = regexp.MustCompile(`\d[/.-](\d\d?|[A-Za-z]{3})[/.-]\d|\d:\d\d`)
)

// read also says whether the time is a local one that a clock change makes ambiguous.
func (c *clock) read(text []byte) (t datatypes.Micros, ambiguous bool, err error) {
	var n int64
	if c.kind != numberTimes && cell.StartsWithDate(text) {
		n, ambiguous, err = cell.DateTime(text, c.zone)
		return datatypes.Micros(n), ambiguous, err
	}
	if c.unit == "" {
		n, err = cell.Time(text)
	} else {
		n, err = cell.Scaled(text, c.power)
	}
	if err != nil || c.kind == dateTimes {
		return 0, false, c.explain(text, err)
	}
	if c.recent && !sinceEpoch(Counts{First: datatypes.Micros(n), Last: datatypes.Micros(n)}) {
		return 0, false, cell.ErrNotDateTime
	}
	return c.origin.Plus(datatypes.Micros(n)), false, nil
}

// explain gives the likeliest cause for text that was not read. err is what it lacks as a number.
func (c *clock) explain(text []byte, err error) error {
	_, scaledErr := cell.Scaled(text, 0)
	switch {
	case err == nil:
		return errAmongDates
	case cell.StartsWithDate(text):
		return errAmongNumbers
	case c.kind == dateTimes, errors.Is(err, cell.ErrNotWhole) && otherDateTime.Match(text):
		return cell.ErrNotDateTime
	case c.unit == "" && scaledErr == nil && errors.Is(err, cell.ErrAmbiguous):
		return fmt.Errorf("%w, or set `TimeUnit` if it is not in microseconds", err)
	case c.unit == "" && scaledErr == nil:
		return errNoUnit
	case c.unit != "" && errors.Is(err, cell.ErrNotWhole):
		return errors.New("is not a number")
	case c.power > 0 && errors.Is(err, cell.ErrTooLarge):
		return fmt.Errorf("is too large for a time in %s; check `TimeUnit`", c.unit)
	}
	return err
}

// seeTimes decides from some of a file's times whether they are date-times.
func (l *layout) seeTimes(samples ...[]byte) {
	lead := 0
	for _, text := range samples {
		if cell.StartsWithDate(text) {
			lead++
		} else if isNumber(text) {
			lead--
		}
	}
	if lead > 0 || (lead == 0 && slices.ContainsFunc(samples, cell.StartsWithDate)) || cell.StartsWithDate(l.fixed[colTime]) {
		l.clock.kind, l.Dated = dateTimes, true
	}
}

// sinceEpoch reports whether times that are numbers evidently count from 1970: all lie between 1990 and 2100.
func sinceEpoch(c Counts) bool {
	const year1990, year2100 = 631152000e6, 4102444800e6
	return c.First >= year1990 && c.Last < year2100
}

func (c *clock) ambiguityWarning() string {
	return fmt.Sprintf("some local times are ambiguous, since the clocks of %v went back over them; each was taken as the earlier instant", c.zone)
}
