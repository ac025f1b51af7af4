package cell

import (
	"regexp"
	"strings"
	"sync"
	"time"
)

// These tables list the date-times that can be read one way only: the year has four digits, and comes first
// unless the month has a name. They are layouts of package time, for text that [respell] has tidied.
var (
	// dateLayouts end in what parts a date from its time of day.
	dateLayouts = []string{
		"2006-1-2T", "2006-1-2 ", "2006-1-2:", "2006/1/2T", "2006/1/2 ", "2006.1.2 ", "2006 1 2 ", "2006-Jan-2 ", "2006/Jan/2 ", "2006 Jan 2 ",
		"2 Jan 2006 ", "2. Jan 2006 ", "2-Jan-2006 ", "2.Jan.2006 ", "2/Jan/2006 ", "2/Jan/2006:", "2Jan2006 ", "2Jan2006:",
		"Jan 2 2006 ", "Jan 2,2006 ", "Jan. 2 2006 ", "Jan-2-2006 ", "Jan/2/2006 ",
	}
	clockLayouts = []string{"15:04", "15:04:05", "15:04:05.9", "150405", "3:04PM", "3:04:05PM", "3:04:05.9PM"}
	// basicLayouts are ISO 8601 with no separators, which is no date without its time of day.
	basicLayouts = []string{"20060102T1504", "20060102T150405", "20060102T150405.9", "20060102T15:04:05"}
	zoneLayouts  = []string{"", "Z", " Z", "MST", " MST", "-0700", "-07:00", "-07", "-0700 MST", "-07:00 MST"}
)

// layoutsByShape has every combination of them, so that a text need be tried against few.
var layoutsByShape = sync.OnceValue(func() map[string][]string {
	byShape := map[string][]string{}
	add := func(layout string) { byShape[shapeOf(layout)] = append(byShape[shapeOf(layout)], layout) }
	for _, date := range dateLayouts {
		add(strings.TrimRight(date, "T :"))
	}
	for _, zone := range zoneLayouts {
		for _, basic := range basicLayouts {
			add(basic + zone)
		}
		for _, clock := range clockLayouts {
			for _, date := range dateLayouts {
				add(date + clock + zone)
			}
			// C's ctime and its heirs have the year after the time.
			add("Jan 2 " + clock + zone + " 2006")
			add("Jan 2 " + clock + " 2006" + zone)
		}
	}
	return byShape
})

// shapeOf writes each run of digits, letters or spaces as one character. It is the same for a text and its
// layout, whatever the sign of its offset and its decimal sign.
func shapeOf(text string) string {
	shape := make([]byte, 0, 32)
	for _, c := range []byte(text) {
		switch {
		case isDigit(c):
			c = '9'
		case c|0x20 >= 'a' && c|0x20 <= 'z':
			c = 'a'
		case c == '+':
			c = '-'
		case c == ',':
			c = '.'
		}
		if len(shape) == 0 || shape[len(shape)-1] != c || (c != '9' && c != 'a' && c != ' ') {
			shape = append(shape, c)
		}
	}
	return string(shape)
}

// respell takes text in upper case. It shortens the months, and drops the weekdays and all else that adds
// nothing. Java and browsers put a narrow space before AM and PM.
var respell = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	for month := time.January; month <= time.December; month++ {
		name := strings.ToUpper(month.String())
		pairs = append(pairs, name, name[:3])
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		name := strings.ToUpper(day.String())
		pairs = append(pairs, name, "", name[:4], "", name[:3], "")
	}
	return strings.NewReplacer(append(pairs,
		"SEPT", "SEP", "1ST", "1", "2ND", "2", "3RD", "3", "TH", "", ", ", " ", " AT ", " ",
		" AM", "AM", " PM", "PM", "\u202fAM", "AM", "\u202fPM", "PM", " A.M.", "AM", " P.M.", "PM",
		" +", "+", " -", "-", " GMT+", "+", " GMT-", "-", " UTC+", "+", " UTC-", "-", "GMT+", "+", "GMT-", "-", "UTC+", "+", "UTC-", "-",
	)...)
})

// Package time has no leap second and no end of a day, so each is read as the second before it.
var secondBefore = strings.NewReplacer(":59:60", ":59:59", "T24:00:00", "T23:59:59", " 24:00:00", " 23:59:59")

// zoneComment is a zone's name after an offset, as Java and JavaScript write it.
var zoneComment = regexp.MustCompile(`([+-]\d\d:?\d\d|Z)(\[[\w/+-]+\]| \([^()]+\))$`)

// parseLayouts reads a date-time in any of the layouts.
func parseLayouts(text []byte) (w written, ok bool) {
	const maxBytes = 100
	if len(text) > maxBytes {
		return w, false
	}
	tidy := strings.ToUpper(string(text))
	if strings.HasSuffix(tidy, "]") || strings.HasSuffix(tidy, ")") {
		tidy = zoneComment.ReplaceAllString(tidy, "$1")
	}
	tidy = strings.TrimLeft(respell().Replace(tidy), " ")
	if w, ok = tryLayouts(tidy); ok {
		return w, true
	}
	w, ok = tryLayouts(secondBefore.Replace(tidy))
	w.wall++
	return w, ok
}

func tryLayouts(text string) (w written, ok bool) {
	for _, layout := range layoutsByShape()[shapeOf(text)] {
		t, err := time.ParseInLocation(layout, text, time.UTC)
		if err != nil {
			continue
		}
		w = writtenOf(t)
		w.dateOnly = !strings.Contains(layout, "04")
		w.hasOffset = strings.Contains(layout, "Z") || strings.Contains(layout, "-07")
		if !w.hasOffset && strings.Contains(layout, "MST") {
			w.zoneName, _ = t.Zone()
		}
		return w, true
	}
	return w, false
}

// StartsWithDate reports whether text starts as a date-time does, and no number.
func StartsWithDate(text []byte) bool {
	year, rest := cutDigits(text)
	if len(rest) > 4 && ((len(year) == 4 && (rest[0] == '-' || rest[0] == '/')) || (len(year) == 8 && rest[0] == 'T')) {
		return true
	}
	if len(rest) <= 3 {
		return false
	}
	_, ok := parseLayouts(text)
	return ok
}
