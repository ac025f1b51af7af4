package cell

// This file reads the usual spelling of ISO 8601 a word at a time, which most logs have in every row.

// The lengths of the usual spelling's start.
const (
	DateBytes     = len("2024-03-04T")
	DateTimeBytes = len("2024-03-04T09:30:00")
)

// scanISO reads 2024-03-04T09:30:00 with any decimals and a Z or no zone.
func (w *written) scanISO(text []byte) bool {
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
