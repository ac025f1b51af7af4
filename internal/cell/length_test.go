package cell

import (
	"fmt"
	"testing"
	"time"
)

func TestALengthOfTimeIsItsSeconds(t *testing.T) {
	for seconds := int64(0); seconds < 40*secondsPerDay; seconds += 4999 {
		minutes := fmt.Sprintf(":%02d:%02d", seconds/60%60, seconds%60)
		for _, text := range []string{fmt.Sprint(seconds/3600, minutes), fmt.Sprintf("%d-%02d%s", seconds/secondsPerDay, seconds/3600%24, minutes)} {
			if got, err := ParseAmount([]byte(text)); err != nil || got != (Decimal{Digits: seconds}) {
				t.Fatalf("%s: got %v, %v; want %d", text, got, err, seconds)
			}
		}
	}
	for _, text := range []string{":", "::", "1:2:", "-1:00:00", "1-2", "1-2-03:00:00", "1:02:03:04", "01:02:03.", "01:02:03.x", "2024-03-04", "99999999:00:00"} {
		if got, err := ParseAmount([]byte(text)); err == nil {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestLaterIsTheOtherInstantOfATimeShownTwice(t *testing.T) {
	for _, tc := range []struct {
		zone, text string
		want       time.Duration
	}{
		{"Europe/Berlin", "2024-10-27 01:59:59", 0},
		{"Europe/Berlin", "2024-10-27 02:00:00", time.Hour},
		{"Europe/Berlin", "2024-10-27 02:59:59", time.Hour},
		{"Europe/Berlin", "2024-10-27 03:00:00", 0},
		{"Europe/Berlin", "2024-03-31 01:59:59", 0},
		{"Europe/Berlin", "2060-10-31 02:30:00", time.Hour},
		{"Australia/Lord_Howe", "2024-04-07 01:45:00", 30 * time.Minute},
		{"UTC", "2024-10-27 02:30:00", 0},
	} {
		zone, err := time.LoadLocation(tc.zone)
		if err != nil {
			t.Fatal(err)
		}
		c := &Calendar{Zone: zone}
		earlier, shownTwice, err := c.Parse([]byte(tc.text))
		if got := time.Duration(c.Later(earlier)-earlier) * time.Microsecond; err != nil || got != tc.want || shownTwice != (got != 0) {
			t.Errorf("%+v: got %v, %v, %v", tc, got, shownTwice, err)
		}
	}
}
