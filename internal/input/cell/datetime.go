package cell

import (
	"errors"
	"regexp"
	"time"

	"example.com/jobstages/internal/sdk/fault"
)

// These errors continue a sentence as those of [Whole] do.
var (
	ErrNotDateTime = errors.New("is not an ISO 8601 date-time, such as 2024-03-04T09:30:00")
	ErrBefore1970  = errors.New("lies before 1970")
)

var zoneName = regexp.MustCompile(`^(\[[A-Za-z][\w/+-]*\]| [A-Z]{3,5})$`)

// StartsWithDate reports whether text starts as a date-time does, and no number.
func StartsWithDate(text []byte) bool {
	year, rest := cutDigits(text)
	return len(rest) > 4 && ((len(year) == 4 && (rest[0] == '-' || rest[0] == '/')) || (len(year) == 8 && rest[0] == 'T'))
}

// DateTime reads an ISO 8601 date-time as microseconds since 1970, with the liberties that databases take:
// a space for the T, slashes, or UTC for the Z. The time of day, or its seconds, may be left out.
//
// With no offset, it is a time in zone. If the clocks there showed it twice, it is the earlier instant.
//
// time.Parse would need a layout for each of these spellings, and leaves a time shown twice undefined.
func DateTime(text []byte, zone *time.Location) (micros int64, shownTwice bool, err error) {
	s := dateScanner{rest: text, ok: StartsWithDate(text)}
	year := s.number("", 4, 9999)
	month, day := s.number("-/", 2, 12), s.number("-/", 2, 31)
	var hour, minute, second, fraction int
	if s.skip("Tt ") {
		hour, minute = s.number("", 2, 24), s.number(":", 2, 59)
		if len(s.rest) > 0 && (s.rest[0] == ':' || isDigit(s.rest[0])) {
			second, fraction = s.number(":", 2, 60), s.micros()
		}
	}
	offset, hasOffset := s.offset()
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if !s.ok || len(s.rest) > 0 || month == 0 || midnight.Day() != day || (hour == 24 && minute+second+fraction > 0) {
		return 0, false, ErrNotDateTime
	}
	wall := midnight.Unix() + int64(hour*3600+minute*60+second)
	if !hasOffset && zone != time.UTC {
		if offset, shownTwice, err = offsetAt(wall, zone); err != nil {
			return 0, false, err
		}
	}
	return (wall-int64(offset))*1e6 + int64(fraction), shownTwice, nil
}

// offsetAt finds the zone's offset when its clocks show wall. It is that of the day before or the day after.
func offsetAt(wall int64, zone *time.Location) (offset int, shownTwice bool, err error) {
	const day = 24 * 3600
	at := func(instant int64) int {
		_, offset := time.Unix(instant, 0).In(zone).Zone()
		return offset
	}
	before, after := at(wall-day), at(wall+day)
	if before == after {
		return before, false, nil
	}
	switch early, late := at(wall-int64(before)) == before, at(wall-int64(after)) == after; {
	case early:
		return before, late, nil
	case late:
		return after, false, nil
	}
	return 0, false, fault.Errorf("does not exist in %v, whose clocks skipped it; check {time_zone}", zone)
}

// dateScanner takes a date-time's parts from the left. ok is false once one was missing.
type dateScanner struct {
	rest []byte
	ok   bool
}

// skip takes one of the marks, if it comes next.
func (s *dateScanner) skip(marks string) bool {
	for i := range len(marks) {
		if len(s.rest) > 0 && s.rest[0] == marks[i] {
			s.rest = s.rest[1:]
			return true
		}
	}
	return false
}

func (s *dateScanner) skipWord(word string) bool {
	found := len(s.rest) >= len(word) && string(s.rest[:len(word)]) == word
	if found {
		s.rest = s.rest[len(word):]
	}
	return found
}

// number takes so many digits, perhaps after one of the marks.
func (s *dateScanner) number(marks string, digits, most int) int {
	s.skip(marks)
	n := 0
	for range digits {
		if len(s.rest) == 0 || !isDigit(s.rest[0]) {
			s.ok = false
			return 0
		}
		n, s.rest = n*10+int(s.rest[0]-'0'), s.rest[1:]
	}
	s.ok = s.ok && n <= most
	return n
}

// micros takes the decimals of a second, if there are any.
func (s *dateScanner) micros() int {
	if !s.skip(".,") {
		return 0
	}
	var digits []byte
	digits, s.rest = cutDigits(s.rest)
	s.ok = s.ok && len(digits) > 0
	n := 0
	for i := range 6 {
		n *= 10
		if i < len(digits) {
			n += int(digits[i] - '0')
		}
	}
	return n
}

// offset takes the seconds east of UTC. A zone's name after them, as Java and Go write it, adds nothing.
func (s *dateScanner) offset() (seconds int, found bool) {
	s.skip(" ")
	found = s.skip("Zz") || s.skipWord("UTC") || s.skipWord("GMT")
	if west := s.skip("-"); west || s.skip("+") {
		seconds, found = 3600*s.number("", 2, 23), true
		if len(s.rest) > 0 && s.rest[0] != ' ' && s.rest[0] != '[' {
			seconds += 60 * s.number(":", 2, 59)
		}
		if west {
			seconds = -seconds
		}
	}
	if found && len(s.rest) > 1 && zoneName.Match(s.rest) {
		s.rest = nil
	}
	return seconds, found
}
