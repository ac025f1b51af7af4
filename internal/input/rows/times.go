package rows

import (
	"bytes"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
)

// timeReader reads a column of times. It remembers some recent days, since most rows repeat one.
type timeReader struct {
	layout *columns.Layout
	// The times from earliest to latest are good however they are written.
	earliest, latest int64
	// A time of bare digits, up to longest, is so many units of microseconds. unit is 0 if that is not so.
	unit, longest int64
	days          [16]day
	// missed is the date of the latest time that was not of those days, and misses how many in a row had it.
	missed date
	misses int
}

func newTimeReader(l *columns.Layout) timeReader {
	unit := l.Clock.NumberUnit().Microseconds()
	r := timeReader{layout: l, latest: int64(datatypes.AfterTrace - 1), unit: unit, longest: int64(l.Clock.Latest()) / max(unit, 1)}
	if l.NeedsUnit() {
		r.earliest, r.latest, r.longest = columns.Year1990, columns.Year2100-1, columns.Year2100-1
	}
	return r
}

// date is the start of a date-time such as 2024-03-04T09:30:00, up to its hour.
type date struct{ head, tail uint64 }

func dateOf(text []byte) date { return date{cell.Word(text), cell.Word(text[cell.DateBytes-8:])} }

// day stands for the date-times with one date and one text after their seconds, which all have one offset.
type day struct {
	known     bool
	date      date
	zone      uint64
	zoneBytes int
	midnight  datatypes.Micros
}

// zoneOf returns the last bytes of a date-time, of which there are fewer than eight.
func zoneOf(text []byte, n int) uint64 {
	return cell.Word(text[len(text)-8:]) >> 8 >> ((56 - 8*n) & 63)
}

// dayOf returns the place of a date among the days. The day of the month chooses it.
func (r *timeReader) dayOf(d date) *day {
	return &r.days[(d.tail>>48&0xf+d.tail>>40&0xf*10)%uint64(len(r.days))]
}

// readQuickly reads bare digits, or a date-time of a remembered day.
func (r *timeReader) readQuickly(text []byte) (datatypes.Micros, bool) {
	if r.unit != 0 {
		n, ok := quickDigits(text)
		return datatypes.Micros(n * r.unit), ok && n >= r.earliest && n <= r.longest
	}
	if len(text) < cell.DateTimeBytes {
		return 0, false
	}
	date := dateOf(text)
	d := r.dayOf(date)
	if date != d.date || zoneOf(text, d.zoneBytes) != d.zone {
		return 0, false
	}
	micros, ok := cell.TimeOfDay(text[:len(text)-d.zoneBytes])
	return d.midnight + datatypes.Micros(micros), ok && d.known
}

// read is [columns.Layout.Time] for a cell that is not yet trimmed.
func (r *timeReader) read(text []byte) (t datatypes.Micros, ambiguous bool, err error) {
	if t, ok := r.readQuickly(text); ok {
		return t, false, nil
	}
	text = cell.Trim(text)
	t, ambiguous, err = r.layout.Time(text)
	if err != nil || len(text) < cell.DateTimeBytes {
		return t, ambiguous, err
	}
	if dateOf(text) != r.missed {
		r.missed, r.misses = dateOf(text), 0
	}
	// A day is worked out at its second row, so that a log in no order does not pay for that at each.
	r.misses++
	if r.misses == 2 {
		r.learnDay(text)
	}
	return t, ambiguous, nil
}

// learnDay remembers the day of a date-time, unless it is spelt in another way or its clocks were changed.
func (r *timeReader) learnDay(text []byte) {
	zone := bytes.TrimLeft(text[cell.DateTimeBytes:], ".0123456789")
	_, isUsual := cell.TimeOfDay(text[:len(text)-len(zone)])
	if !isUsual || r.layout.Clock.HasFormat() || len(zone) >= 8 || (len(zone) > 0 && !bytes.ContainsAny(zone[:1], "Z+- ")) {
		return
	}
	at := func(clock string) (datatypes.Micros, bool) {
		t, ambiguous, err := r.layout.Time(slices.Concat(text[:cell.DateBytes], []byte(clock), zone))
		return t, err == nil && !ambiguous
	}
	first, hasFirst := at("00:00:00")
	last, hasLast := at("23:59:59")
	if hasFirst && hasLast && last-first == (24*3600-1)*1e6 {
		*r.dayOf(dateOf(text)) = day{known: true, date: dateOf(text), zone: zoneOf(text, len(zone)), zoneBytes: len(zone), midnight: first}
		r.misses = 0
	}
}

// quickDigits reads bare digits. It may look at the bytes between the length and the capacity of text.
func quickDigits(text []byte) (int64, bool) {
	if len(text) == 0 || cap(text) < cell.MaxDigits {
		return 0, false
	}
	return cell.ReadDigits((*[cell.MaxDigits]byte)(text[:cell.MaxDigits]), uint32(len(text)))
}
