package cell

import (
	"errors"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/itchyny/timefmt-go"

	"example.com/jobstages/internal/sdk/fault"
)

// These errors continue a sentence as those of [Whole] do.
var (
	ErrNotDateTime = fault.Errorf("is not a date-time that can be read one way only, such as 2024-03-04T09:30:00 or 4 Mar 2024 09:30; " +
		"{time_format} says how others are written")
	ErrBefore1970 = errors.New("lies before 1970")
	errShortYear  = fault.Errorf("has no year of four digits, which %%Y in {time_format} stands for; %%y is for two")
	errNoClock    = errors.New("has no time of day, so a day's jobs would pass for one session; " +
		"export the log again with full times, and from Slurm without SLURM_TIME_FORMAT")
)

const secondsPerDay = 24 * 3600

// Calendar reads date-times as microseconds since 1970. Several goroutines may use it at once.
type Calendar struct {
	// Zone is that of a date-time with no offset.
	Zone *time.Location

	// format is as timefmt takes it, and errFormat is for text that does not match it.
	format    string
	errFormat error
	// dateOnly means that the format has no time of day.
	dateOnly bool
	// steadyDays caches days with no clock change near them, each as its number<<32 + the offset<<1 + 1.
	steadyDays [1024]atomic.Int64
}

// written is a date-time as its text has it.
type written struct {
	// wall is what the clock shows, in seconds since it showed 1970.
	wall   int64
	micros int
	// offset is in seconds east of UTC. Without one, zoneName may be an abbreviation such as CET.
	offset    int
	hasOffset bool
	zoneName  string
	// dateOnly means that the text has no time of day.
	dateOnly bool
}

// writtenOf takes the clock and the offset of t. Only the layout tells whether the text had that offset.
func writtenOf(t time.Time) written {
	_, offset := t.Zone()
	return written{wall: t.Unix() + int64(offset), micros: t.Nanosecond() / 1000, offset: offset}
}

var (
	spaces  = regexp.MustCompile(` +`)
	padding = regexp.MustCompile(`%(%)|%[-_0]`)
)

// NewCalendar takes a layout of strptime, or "" for the spellings that can be read one way only.
func NewCalendar(zone *time.Location, format string) (*Calendar, error) {
	c := &Calendar{Zone: zone}
	if format == "" {
		return c, nil
	}
	// As in strptime, a space stands for any run of them, and leading zeros are optional.
	c.format = spaces.ReplaceAllString(padding.ReplaceAllString(strings.TrimSpace(format), "%$1"), "%t")
	c.errFormat = fault.Errorf("is not a date-time in the {time_format} %q", format)
	want := time.Date(2024, time.November, 25, 15, 0, 0, 0, time.UTC)
	got, err := timefmt.ParseInLocation(timefmt.Format(want, c.format), c.format, time.UTC)
	c.dateOnly = got.Hour() == 0
	switch {
	case err != nil:
		return nil, fault.Errorf("{time_format} %q is not a layout of strptime: %w", format, errors.Unwrap(err))
	case got.Format(time.DateOnly) != want.Format(time.DateOnly):
		return nil, fault.Errorf("{time_format} %q lacks the year, the month or the day; write it as for strptime, as in %q", format, "%d/%m/%Y %H:%M")
	case got.Hour() != want.Hour() && !c.dateOnly:
		return nil, fault.Errorf("{time_format} %q has a 12-hour clock, but no %s for AM or PM", format, "%p")
	}
	return c, nil
}

// HasFormat reports whether the calendar reads one given layout, and no other spelling.
func (c *Calendar) HasFormat() bool { return c.format != "" }

// WithoutFormat returns a calendar of the same zone for the spellings that can be read one way only.
func (c *Calendar) WithoutFormat() *Calendar { return &Calendar{Zone: c.Zone} }

// IsDateTime reports whether text looks like one that the calendar reads.
func (c *Calendar) IsDateTime(text []byte) bool {
	if !c.HasFormat() {
		return StartsWithDate(text)
	}
	_, ok := c.parseFormat(text)
	return ok
}

// Parse reads a date-time. If it has no offset and the zone's clocks showed it twice, it is the earlier instant.
func (c *Calendar) Parse(text []byte) (micros int64, shownTwice bool, err error) {
	return c.parse(text, false)
}

// ParseWithClock is [Calendar.Parse] for a batch system's log, and refuses a date with no time of day.
func (c *Calendar) ParseWithClock(text []byte) (micros int64, shownTwice bool, err error) {
	return c.parse(text, true)
}

func (c *Calendar) parse(text []byte, needsClock bool) (micros int64, shownTwice bool, err error) {
	const year1000 = -30610224000
	var w written
	var ok bool
	if c.HasFormat() {
		w, ok = c.parseFormat(text)
		if !ok {
			return 0, false, c.errFormat
		} else if w.wall < year1000 { // To timefmt, the digits of %Y may be fewer than four.
			return 0, false, errShortYear
		}
	} else if !w.scanISO(text) {
		w, ok = parseLayouts(text)
		if !ok {
			return 0, false, ErrNotDateTime
		}
	}
	switch {
	case w.dateOnly && needsClock:
		return 0, false, errNoClock
	case w.hasOffset, w.zoneName == "UTC", w.zoneName == "GMT":
	case w.zoneName != "":
		w.offset, err = c.offsetNamed(w.wall, w.zoneName)
	case c.Zone != time.UTC:
		w.offset, shownTwice, err = c.Offset(w.wall)
	}
	return (w.wall-int64(w.offset))*1e6 + int64(w.micros), shownTwice, err
}

// Later returns the second instant at which the zone's clocks showed what they did at micros, or else micros.
func (c *Calendar) Later(micros int64) int64 {
	t := time.UnixMicro(micros).In(c.Zone)
	_, change := t.ZoneBounds()
	_, before := t.Zone()
	_, after := change.Zone()
	if later := t.Add(time.Duration(before-after) * time.Second); !change.IsZero() && !later.Before(change) {
		return later.UnixMicro()
	}
	return micros
}

// noZone marks a time for which timefmt found no zone.
var noZone = time.FixedZone("none", 0)

func (c *Calendar) parseFormat(text []byte) (w written, ok bool) {
	source := unsafe.String(unsafe.SliceData(text), len(text)) // timefmt keeps no part of it.
	t, err := timefmt.ParseInLocation(source, c.format, noZone)
	if err != nil {
		return w, false
	}
	// timefmt takes 31 February for a day in March. In January, the day that was written shows.
	if t.Day() <= 3 {
		inJanuary, err := timefmt.ParseInLocation(source+" 1", c.format+" %m", noZone)
		if err != nil || inJanuary.Day() != t.Day() {
			return w, false
		}
	}
	name, offset := t.Zone()
	w = writtenOf(t)
	w.dateOnly = c.dateOnly
	w.hasOffset = offset != 0 || name == "" || strings.Contains(c.format, "%s")
	if t.Location() != noZone {
		w.zoneName = name
	}
	return w, true
}

func (c *Calendar) zoneAt(instant int64) (name string, offset int) {
	return time.Unix(instant, 0).In(c.Zone).Zone()
}

// offsetNamed takes only the zone's own abbreviations, since one such as IST stands for several offsets.
func (c *Calendar) offsetNamed(wall int64, name string) (int, error) {
	for _, instant := range []int64{wall - secondsPerDay, wall + secondsPerDay} {
		if own, offset := c.zoneAt(instant); own == name {
			return offset, nil
		}
	}
	return 0, fault.Errorf("is a date-time in %s, which %v did not use then; set {time_zone} to a zone that did", name, c.Zone)
}

// Offset returns the zone's, in seconds, when its clocks show wall seconds since 1970.
func (c *Calendar) Offset(wall int64) (offset int, shownTwice bool, err error) {
	day := wall / secondsPerDay
	cached := &c.steadyDays[uint64(day)%uint64(len(c.steadyDays))]
	if entry := cached.Load(); entry>>32 == day && entry&1 == 1 {
		return int(int32(entry) >> 1), false, nil
	}
	at := func(instant int64) int {
		_, offset := c.zoneAt(instant)
		return offset
	}
	before, after := at((day-2)*secondsPerDay), at((day+2)*secondsPerDay)
	if before == after {
		cached.Store(day<<32 | int64(uint32(before<<1|1)))
		return before, false, nil
	}
	switch early, late := at(wall-int64(before)) == before, at(wall-int64(after)) == after; {
	case early:
		return before, late, nil
	case late:
		return after, false, nil
	}
	return 0, false, fault.Errorf("does not exist in %v, whose clocks skipped it; check {time_zone}", c.Zone)
}
