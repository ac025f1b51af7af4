package cell

import (
	"errors"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestDateTime(t *testing.T) {
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	calendar := &Calendar{Zone: newYork}
	for text, want := range map[string]string{
		"2024-03-04T09:30:00.25+01:00":        "2024-03-04T08:30:00.25Z",
		"2024-03-04T093001UTC+01:00":          "2024-03-04T08:30:01Z",
		"Mar 4,2024 9:30":                     "2024-03-04T14:30:00Z",
		"2024/3/4 9:30":                       "2024-03-04T14:30:00Z",
		"4 Mar 2024":                          "2024-03-04T05:00:00Z",
		"Thursday, 1st August 2024 1:05 a.m.": "2024-08-01T05:05:00Z",
		"Sept. 4, 2024":                       "2024-09-04T04:00:00Z",
		"04MAR2024:09:00:00":                  "2024-03-04T14:00:00Z",
		"2016-12-31T23:59:60Z":                "2017-01-01T00:00:00Z",
		"2024-03-04 09:00:00 +0000 WET":       "2024-03-04T09:00:00Z",
		"2024-03-04T09:00:00Z[UTC]":           "2024-03-04T09:00:00Z",
		"2024/3/4 9:00:00":                    "2024-03-04T14:00:00Z",
		"2024.03.04 09:00":                    "2024-03-04T14:00:00Z",
		"2024-Mar-04 09:00":                   "2024-03-04T14:00:00Z",
		"4 Mar 2024 09:00":                    "2024-03-04T14:00:00Z",
		"4th September 2024":                  "2024-09-04T04:00:00Z",
		"04-MAR-2024 09:00:00.25":             "2024-03-04T14:00:00.25Z",
		"Mar 4, 2024 9:00:00 AM":              "2024-03-04T14:00:00Z",
		"Mar 4, 2024 12:04:00 AM":             "2024-03-04T05:04:00Z",
		"Mar 4, 2024, 12:04:00\u202fPM":       "2024-03-04T17:04:00Z",
		"Monday, March 4, 2024 at 9:00 pm":    "2024-03-05T02:00:00Z",
		"Mon, 04 Mar 2024 09:00:00 +0100":     "2024-03-04T08:00:00Z",
		"Mon, 04 Mar 2024 09:00:00 GMT":       "2024-03-04T09:00:00Z",
		"04/Mar/2024:09:00:00 +0000":          "2024-03-04T09:00:00Z",
		"Mon Mar  4 09:00:00 2024":            "2024-03-04T14:00:00Z",
		"Mon Mar  4 09:00:00 UTC 2024":        "2024-03-04T09:00:00Z",
		"Mon Mar 4 09:00:00 2024 +0100":       "2024-03-04T08:00:00Z",
		"Mon Mar 04 2024 09:00:00 GMT+0100 (Central European Standard Time)": "2024-03-04T08:00:00Z",
		"Sun Nov  3 01:00:00 EST 2024":                                       "2024-11-03T06:00:00Z",
		"2024-03-04 09:00:00 CET":                                            "is a date-time in CET, which America/New_York did not use",
		"2024-03-04T09:00:00":                                                "2024-03-04T14:00:00Z",
		"2024-07-04 09:00":                                                   "2024-07-04T13:00:00Z",
		"2024/03/04":                                                         "2024-03-04T05:00:00Z",
		"20240304T090001Z":                                                   "2024-03-04T09:00:01Z",
		"2024-03-04 09:00:00,1234569+0530":                                   "2024-03-04T03:30:00.123456Z",
		"2024-03-04 09:00:00.5 UTC":                                          "2024-03-04T09:00:00.5Z",
		"2024-03-04 09:00:00-03":                                             "2024-03-04T12:00:00Z",
		"2024-03-04 09:00:00 +0100 CET":                                      "2024-03-04T08:00:00Z",
		"2024-03-04T09:00+01:00[Europe/Paris]":                               "2024-03-04T08:00:00Z",
		"2024-02-29T24:00:00Z":                                               "2024-03-01T00:00:00Z",
		"2024-11-03T00:59:59":                                                "2024-11-03T04:59:59Z",
		"2024-11-03T01:00:00":                                                "2024-11-03T05:00:00Z twice",
		"2024-11-03T02:00:00":                                                "2024-11-03T07:00:00Z",
		"2024-03-10T03:00:00":                                                "2024-03-10T07:00:00Z",
		"2024-03-10T02:30:00":                                                "does not exist in America/New_York",
		"1969-12-31T23:59:59Z":                                               "1969-12-31T23:59:59Z",
	} {
		micros, twice, err := calendar.Parse([]byte(text))
		got := time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) + map[bool]string{true: " twice"}[twice]
		if (err == nil && got != want) || (err != nil && !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "2023-02-29", "2024-00-10", "2024-13-01", "2024-03-04T25:00", "2024-03-04T09", "2024-03-04 13:00:00 PM", "1900-02-29 00:00:00",
		"25/03/2024", "04-Mar-24", "Mar 4 09:00:00", "31 Apr 2024", "Mar 2024", "None", "4 Marx 2024",
		"2024-03-04T09:00:00.", "04/03/2024", "20240304", "2024-03-04T09:00:00+1", "2024-03-0409:00",
		"2024-03-04-09", "2024-03-04T09:00[Europe/Paris]", "2024-03-04T09:00:00 GMT+1", "03-04-2024", "2024-03-04T24:00:01",
	} {
		if got, _, err := calendar.Parse([]byte(text)); !errors.Is(err, ErrNotDateTime) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}

func TestTimeFormat(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ format, text, want string }{
		{"%d/%m/%Y %H:%M", "03/04/2024 23:58", "2024-04-03T21:58:00Z"},
		{"%-m/%-d/%y %I:%M %p", "3/4/24  12:05 AM", "2024-03-03T23:05:00Z"},
		{"%Y%m%d%H%M%S", "20240301090000", "2024-03-01T08:00:00Z"},
		{"%d.%m.%Y %T.%f %z", "01.03.2024 09:00:00.5 +0000", "2024-03-01T09:00:00.5Z"},
		{"%d.%m.%Y %R %Z", "27.10.2024 02:30 CET", "2024-10-27T01:30:00Z"},
		{"%d.%m.%Y %R %Z", "27.10.2024 02:30 UTC", "2024-10-27T02:30:00Z"},
		{"%d.%m.%Y %R", "27.10.2024 02:30", "2024-10-27T00:30:00Z twice"},
		{"%Y-%j", "2024-061", "2024-02-29T23:00:00Z"},
		{"%s", "1709542800", "2024-03-04T09:00:00Z"},
		{"%d.%m.%Y %R %Z", "27.10.2024 02:30 EST", "is a date-time in EST"},
		{"%d.%m.%Y %R", "31.03.2024 02:30", "does not exist"},
		{"%d/%m/%Y", "31/02/2024", "is not a date-time in the"},
		{"%d/%m/%Y", "2024-03-04", "is not a date-time in the"},
		{"dd/MM/yyyy", "", "lacks the year, the month or the day"},
		{"%d/%M/%Y", "", "lacks the year, the month or the day"},
		{"%F %I:%M", "", "has a 12-hour clock"},
		{"%F %Q", "", `unexpected format "%Q"`},
	} {
		var got string
		calendar, err := NewCalendar(paris, c.format)
		if err == nil {
			var micros int64
			var twice bool
			micros, twice, err = calendar.Parse([]byte(c.text))
			got = time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) + map[bool]string{true: " twice"}[twice]
		}
		if (err == nil && got != c.want) || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s as %s: got %s, %v; want %s", c.text, c.format, got, err, c.want)
		}
	}
}

func TestEveryDayIsCountedAsPackageTimeDoes(t *testing.T) {
	for day := time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 2500; day = day.AddDate(0, 0, 1) {
		if got, ok := daysSince1970(day.Year(), int(day.Month()), day.Day()); !ok || got*secondsPerDay != day.Unix() {
			t.Fatalf("%v: got %d, %v", day, got, ok)
		}
	}
}

func BenchmarkDateTime(b *testing.B) {
	calendar := &Calendar{Zone: time.UTC}
	for name, text := range map[string][]byte{"ISO": []byte("2024-03-04 09:00:00.123456"), "layout": []byte("04/Mar/2024:09:30:00 +0000")} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, _ = calendar.Parse(text)
			}
		})
	}
}

// FuzzDateTime checks the fast path against the layouts, and the spellings that time.Parse knows too.
func FuzzDateTime(f *testing.F) {
	for _, seed := range []string{"2024-03-04T09:00:00Z", "2024-02-29T23:59:59.123456789-07:30", "2024-03-04 09:00:00", "2024-03-04 09:00:00.12", "2024-03-04T09:00:00.123456Z", "Mar 4, 2024 9:00 AM"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var fast written
		if plain, ok := parseLayouts([]byte(text)); fast.scanISO([]byte(text)) && (!ok || fast != plain) {
			t.Fatalf("%q: got %+v, want %+v", text, fast, plain)
		}
		got, _, err := (&Calendar{Zone: time.UTC}).Parse([]byte(text))
		for _, layout := range []string{time.RFC3339Nano, time.DateTime, time.DateOnly} {
			want, peerErr := time.Parse(layout, text)
			// time.Parse also takes some text that is not ISO 8601, such as an hour of one digit.
			_, offset := want.Zone()
			proper := want.Format(layout) == text && want.Unix() >= 0 && max(offset, -offset) < 24*3600
			if peerErr == nil && ((err == nil && got != want.UnixMicro()) || (err != nil && proper)) {
				t.Fatalf("%q: got %d, %v; want %d", text, got, err, want.UnixMicro())
			}
		}
	})
}
