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
	for text, want := range map[string]string{
		"2024-03-04T09:00:00":                  "2024-03-04T14:00:00Z",
		"2024-07-04 09:00":                     "2024-07-04T13:00:00Z",
		"2024/03/04":                           "2024-03-04T05:00:00Z",
		"20240304T090001Z":                     "2024-03-04T09:00:01Z",
		"2024-03-04 09:00:00,1234569+0530":     "2024-03-04T03:30:00.123456Z",
		"2024-03-04 09:00:00.5 UTC":            "2024-03-04T09:00:00.5Z",
		"2024-03-04 09:00:00-03":               "2024-03-04T12:00:00Z",
		"2024-03-04 09:00:00 +0100 CET":        "2024-03-04T08:00:00Z",
		"2024-03-04T09:00+01:00[Europe/Paris]": "2024-03-04T08:00:00Z",
		"2024-02-29T24:00:00Z":                 "2024-03-01T00:00:00Z",
		"2024-11-03T00:59:59":                  "2024-11-03T04:59:59Z",
		"2024-11-03T01:00:00":                  "2024-11-03T05:00:00Z twice",
		"2024-11-03T02:00:00":                  "2024-11-03T07:00:00Z",
		"2024-03-10T03:00:00":                  "2024-03-10T07:00:00Z",
		"2024-03-10T02:30:00":                  "does not exist in America/New_York",
		"1969-12-31T23:59:59Z":                 "1969-12-31T23:59:59Z",
	} {
		micros, twice, err := DateTime([]byte(text), newYork)
		got := time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) + map[bool]string{true: " twice"}[twice]
		if (err == nil && got != want) || (err != nil && !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "2023-02-29", "2024-00-10", "2024-13-01", "2024-03-04T25:00", "2024-03-04T09", "2024-03-04 09:00:00 EST", "2024-03-04 09:00:00 PM",
		"2024-03-04T09:00:00.", "04/03/2024", "20240304", "2024-03-04T09:00:00+1", "2024-03-0409:00",
	} {
		if got, _, err := DateTime([]byte(text), time.UTC); !errors.Is(err, ErrNotDateTime) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}

// FuzzDateTime checks the spellings that time.Parse knows too.
func FuzzDateTime(f *testing.F) {
	for _, seed := range []string{"2024-03-04T09:00:00Z", "2024-02-29T23:59:59.123456789-07:30", "2024-03-04 09:00:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _, err := DateTime([]byte(text), time.UTC)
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
