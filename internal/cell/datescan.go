package cell

import (
	"bytes"
	"regexp"
	"strings"
	"time"
)

// This file reads the date-times that need no layout. time.Parse would need one for each of thousands of
// combinations, and the libraries that guess take an unknown zone for UTC.

// StartsWithDate reports whether text starts as a date-time does, and no number.
func StartsWithDate(text []byte) bool {
	year, rest := cutDigits(text)
	if len(rest) > 4 && ((len(year) == 4 && (rest[0] == '-' || rest[0] == '/')) || (len(year) == 8 && rest[0] == 'T')) {
		return true
	}
	return len(rest) > 3 && new(written).scan(text)
}

// The lengths of the usual spelling's start.
const (
	DateBytes     = len("2024-03-04T")
	DateTimeBytes = len("2024-03-04T09:30:00")
)

// scanCommon is the fast path of [written.scan], for 2024-03-04T09:30:00 with any decimals and a Z or no zone.
func (w *written) scanCommon(text []byte) bool {
	if len(text) < DateTimeBytes || (text[10] != 'T' && text[10] != ' ') {
		return false
	}
	// Each digit becomes its value, and each right separator 0. The second word holds the day.
	date, day := Word(text)^0x2d30302d30303030, Word(text[8:])&0xffff^0x3030
	if nonDigits(date)|nonDigits(day)|date&0xff0000ff00000000 != 0 {
		return false
	}
	// Each byte becomes the number of two digits that starts there.
	date, day = date*10+date>>8, day*10+day>>8
	days, isDay := daysSince1970(int(date&0xff*100+date>>16&0xff), int(date>>40&0xff), int(day&0xff))
	w.hasOffset = text[len(text)-1] == 'Z'
	if w.hasOffset {
		text = text[:len(text)-1]
	}
	micros, isTime := TimeOfDay(text)
	w.wall, w.micros = days*secondsPerDay+micros/1e6, int(micros%1e6)
	return isDay && isTime
}

// TimeOfDay reads what follows the date in 2024-03-04T09:30:00, which may have decimals, but no zone.
func TimeOfDay(text []byte) (micros int64, ok bool) {
	const mostDecimals = 6
	if len(text) < DateTimeBytes {
		return 0, false
	}
	clock := Word(text[DateBytes:]) ^ 0x30303a30303a3030
	wrong := nonDigits(clock) | clock&0x0000ff0000ff0000
	clock = clock*10 + clock>>8
	hour, minute, second := clock&0xff, clock>>24&0xff, clock>>48&0xff
	micros, ok = int64(hour*3600+minute*60+second)*1e6, wrong == 0 && hour < 24 && minute < 60 && second < 60
	for len(text) > DateTimeBytes+1+mostDecimals && isDigit(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	decimals := len(text) - DateTimeBytes - 1
	if decimals < 1 || decimals > mostDecimals || text[DateTimeBytes] != '.' {
		return micros, ok && decimals == -1
	}
	// The decimals end the last word. They are moved to follow two zeros, which makes eight digits of microseconds.
	digits := (Word(text[len(text)-8:]) ^ zeros) >> ((64 - 8*decimals) & 63) << 16
	return micros + eightDigits(digits), ok && nonDigits(digits) == 0
}

var daysBeforeMonth = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// daysSince1970 takes a year from 0 to 9999. ok is false if there is no such day.
func daysSince1970(year, month, day int) (days int64, ok bool) {
	const leapDaysTo1970 = 574 // from the year -400, so that no number below is negative
	if month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	if day > daysBeforeMonth[month]-daysBeforeMonth[month-1] && (day != 29 || year%4 != 0 || (year%100 == 0 && year%400 != 0)) {
		return 0, false
	}
	y := uint(year + 400)
	if month <= 2 {
		y--
	}
	return int64((year-1970)*365 + int(y/4-y/100+y/400) - leapDaysTo1970 + daysBeforeMonth[month-1] + day - 1), true
}

// scan reads a date whose year comes first or whose month has a name, and then perhaps a time and a zone.
func (w *written) scan(text []byte) bool {
	s := dateScanner{rest: text, ok: true}
	*w = written{}
	if s.name(weekdays) > 0 {
		s.skipAll(", ")
	}
	year, month, day := s.date()
	seconds := 0
	if year < 0 || s.timeFollows() {
		seconds, w.micros = s.timeOfDay()
	}
	s.zone(w)
	if year < 0 { // as in ctime's Mon Mar  4 09:30:00 2024
		s.skip(" ")
		year = s.number(4, 4, 9999)
		if !w.hasOffset && w.zoneName == "" {
			s.zone(w)
		}
	}
	days, ok := daysSince1970(year, month, day)
	w.wall = days*secondsPerDay + int64(seconds)
	return ok && s.ok && len(s.rest) == 0
}

var months, weekdays = names[time.Month](1, 12), names[time.Weekday](0, 6)

func names[T interface {
	~int
	String() string
}](first, last T) (all []string) {
	for n := first; n <= last; n++ {
		all = append(all, n.String())
	}
	return all
}

// dateScanner takes a date-time's parts from the left. ok is false once one was missing.
type dateScanner struct {
	rest []byte
	ok   bool
}

// date returns the year -1 if that comes after the time.
func (s *dateScanner) date() (year, month, day int) {
	digits, _ := cutDigits(s.rest)
	switch len(digits) {
	case 8:
		year, month, day = s.number(4, 4, 9999), s.number(2, 2, 12), s.number(2, 2, 31)
		s.ok = s.ok && bytes.HasPrefix(s.rest, []byte("T"))
		return year, month, day
	case 4:
		year = s.number(4, 4, 9999)
		s.ok = s.ok && s.skip("-/. ")
		month = s.name(months)
		if month == 0 {
			month = s.number(1, 2, 12)
		}
		s.ok = s.ok && s.skip("-/. ")
		return year, month, s.number(1, 2, 31)
	case 0:
		month = s.name(months)
		s.skipAll("-/. ")
		day = s.day()
	default:
		day = s.day()
		month = s.name(months)
		s.skipAll("-/., ")
	}
	if digits, _ = cutDigits(s.rest); len(digits) != 4 {
		return -1, month, day
	}
	return s.number(4, 4, 9999), month, day
}

// day takes one that stands beside a month's name, and what follows it.
func (s *dateScanner) day() int {
	day := s.number(1, 2, 31)
	s.skipWord("st", "nd", "rd", "th")
	s.skipAll("-/., ")
	return day
}

// timeFollows takes what parts a date from its time of day, if there is one.
func (s *dateScanner) timeFollows() bool {
	next := *s
	found := next.skipWord(" at ", ", ", "T", ":", " ") && StartsWithDigit(next.rest)
	if found {
		*s = next
	}
	return found
}

func (s *dateScanner) timeOfDay() (seconds, micros int) {
	hour := s.number(1, 2, 24)
	s.skip(":")
	seconds = 60 * s.number(2, 2, 59)
	if s.skip(":") || StartsWithDigit(s.rest) {
		seconds += s.number(2, 2, 60)
		micros = s.micros()
	}
	// Java and browsers put a narrow space before these.
	if pm := s.skipWord(" PM", "PM", "\u202fPM", " p.m."); pm || s.skipWord(" AM", "AM", "\u202fAM", " a.m.") {
		s.ok = s.ok && hour >= 1 && hour <= 12
		hour %= 12
		if pm {
			hour += 12
		}
	}
	s.ok = s.ok && (hour < 24 || seconds+micros == 0)
	return 3600*hour + seconds, micros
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

var (
	// zoneComment is a name after an offset, as Java, Go and JavaScript write it. It adds nothing.
	zoneComment  = regexp.MustCompile(`^(\[[A-Za-z][\w/+-]*\]| [A-Z]{3,5}| \([^()]+\))$`)
	abbreviation = regexp.MustCompile(`^[A-Z]{3,5}\b`)
)

func (s *dateScanner) zone(w *written) {
	s.skip(" ")
	w.hasOffset = s.skipWord("Z", "UTC", "GMT")
	if west := s.skip("-"); west || s.skip("+") {
		w.offset, w.hasOffset = 3600*s.number(2, 2, 23), true
		if s.skip(":") || StartsWithDigit(s.rest) {
			w.offset += 60 * s.number(2, 2, 59)
		}
		if west {
			w.offset = -w.offset
		}
	}
	switch {
	case len(s.rest) < 3 || !s.ok:
	case !w.hasOffset:
		w.zoneName = string(abbreviation.Find(s.rest))
		s.rest = s.rest[len(w.zoneName):]
	case zoneComment.Match(s.rest):
		s.rest = nil
	}
}

// skip takes one of the marks, if it comes next.
func (s *dateScanner) skip(marks string) bool {
	found := len(s.rest) > 0 && strings.IndexByte(marks, s.rest[0]) >= 0
	if found {
		s.rest = s.rest[1:]
	}
	return found
}

func (s *dateScanner) skipAll(marks string) { s.rest = bytes.TrimLeft(s.rest, marks) }

// skipWord takes the first of the words that comes next, in any case.
func (s *dateScanner) skipWord(words ...string) bool {
	for _, word := range words {
		if len(s.rest) >= len(word) && s.rest[0]|0x20 == word[0]|0x20 && strings.EqualFold(string(s.rest[:len(word)]), word) {
			s.rest = s.rest[len(word):]
			return true
		}
	}
	return false
}

// name takes one of the names, whole or cut to three or four letters, and returns its place from 1, or 0.
func (s *dateScanner) name(names []string) int {
	if StartsWithDigit(s.rest) {
		return 0
	}
	for i, name := range names {
		if s.skipWord(name, name[:min(4, len(name))], name[:3]) {
			return i + 1
		}
	}
	return 0
}

// number takes from fewest to most digits.
func (s *dateScanner) number(fewest, most, highest int) int {
	n, taken := 0, 0
	for ; taken < most && taken < len(s.rest) && isDigit(s.rest[taken]); taken++ {
		n = n*10 + int(s.rest[taken]-'0')
	}
	s.rest, s.ok = s.rest[taken:], s.ok && taken >= fewest && n <= highest
	return n
}
