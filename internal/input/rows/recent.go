package rows

import (
	"bytes"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
)

// This file remembers what the latest rows' cells came to, since most rows repeat a type and a day.

// recent holds for one layout.
type recent struct {
	of    *columns.Layout
	types memo
	// A time of bare digits, up to longest, is so many units. unit is 0 if that is not so.
	unit, longest int64
	day           day
	// missed is the date of the latest time that was not of the day, and misses how many in a row had it.
	missed date
	misses int
}

// remember makes b.recent hold for the layout.
func (b *Builder) remember() {
	if l := b.Layout; b.recent.of != l {
		b.recent = recent{of: l, unit: l.TimeUnit(), types: append(b.recent.types[:0], make(memo, 256)...)}
		b.recent.longest = int64(l.Clock.Latest()) / max(b.recent.unit, 1)
	}
}

func (r *recent) eventType(text []byte) (datatypes.EventType, error) {
	const maxBytes = 100
	if len(text) == 0 || len(text) > maxBytes {
		return r.of.Type(trim(text))
	}
	if t, known := r.types.get(text); known {
		return datatypes.EventType(t), nil
	}
	t, err := r.of.Type(trim(text))
	if err == nil {
		r.types.put(string(text), int64(t))
	}
	return t, err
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

// quickTime reads bare digits, or a date-time of the remembered day.
func (r *recent) quickTime(text []byte) (datatypes.Micros, bool) {
	if r.unit != 0 {
		n, ok := quickDigits(text)
		return datatypes.Micros(n * r.unit), ok && n <= r.longest
	}
	d := &r.day
	if len(text) < cell.DateTimeBytes || dateOf(text) != d.date || zoneOf(text, d.zoneBytes) != d.zone {
		return 0, false
	}
	micros, ok := cell.TimeOfDay(text[:len(text)-d.zoneBytes])
	return d.midnight + datatypes.Micros(micros), ok && d.known
}

// time is columns.Layout.Time.
func (r *recent) time(text []byte) (t datatypes.Micros, ambiguous bool, err error) {
	if t, ok := r.quickTime(text); ok {
		return t, false, nil
	}
	text = trim(text)
	t, ambiguous, err = r.of.Time(text)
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
func (r *recent) learnDay(text []byte) {
	zone := bytes.TrimLeft(text[cell.DateTimeBytes:], ".0123456789")
	_, isUsual := cell.TimeOfDay(text[:len(text)-len(zone)])
	if !isUsual || r.of.Clock.HasFormat() || len(zone) >= 8 || (len(zone) > 0 && !bytes.ContainsAny(zone[:1], "Z+- ")) {
		return
	}
	at := func(clock string) (datatypes.Micros, bool) {
		t, ambiguous, err := r.of.Time(slices.Concat(text[:cell.DateBytes], []byte(clock), zone))
		return t, err == nil && !ambiguous
	}
	first, hasFirst := at("00:00:00")
	last, hasLast := at("23:59:59")
	if hasFirst && hasLast && last-first == (24*3600-1)*1e6 {
		r.day = day{known: true, date: dateOf(text), zone: zoneOf(text, len(zone)), zoneBytes: len(zone), midnight: first}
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
