package main

import (
	"math"
	"math/big"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/pipeline"
)

func TestDurationsTakeDays(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"0": 0, "0d": 0, "90s": 90 * time.Second, "1d": day, "+1d": day, "1d12h": day + day/2, "1.5d": day + day/2, ".25d": day / 4,
		"12h1d": day + day/2, "1d1d1us": 2*day + time.Microsecond, "0.1d": day / 10, "106751d23h47m16.854775807s": math.MaxInt64,
	} {
		if got, err := spec.ParseDuration(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v, want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "not a duration", "d": "not a duration", "1day": "not a duration", "1d12": "not a duration", "1.2.3d": "not a duration",
		"1": "no unit", "-1d": "negative", "106752d": "292 years", "106751d23h47m16.854775808s": "292 years", "213504d": "292 years",
	} {
		if got, err := spec.ParseDuration(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v, want an error with %q", text, got, err, want)
		}
	}
}

func TestARangeIsDurationsOrDateTimes(t *testing.T) {
	for _, tc := range []struct {
		timeRange
		zone string
		want [2]datatypes.Micros
	}{
		{timeRange{"", ""}, "", [2]datatypes.Micros{0, 0}},
		{timeRange{"0", "1ns"}, "", [2]datatypes.Micros{0, 1}},
		{timeRange{"1500ns", "2d"}, "", [2]datatypes.Micros{2, 172800e6}},
		{timeRange{"1970-01-02T00:00:00", "1970-01-03T00:00:00.5Z"}, "", [2]datatypes.Micros{86400e6, 172800.5e6}},
		{timeRange{"1970-01-02 09:00:00", "1970-01-03T00:00:00Z"}, "Asia/Tokyo", [2]datatypes.Micros{86400e6, 172800e6}},
	} {
		c := pipeline.Config{Layout: datatypes.Layout{TimeZone: tc.zone}}
		if err := tc.resolve(&c); err != nil || [2]datatypes.Micros{c.From, c.To} != tc.want {
			t.Errorf("%v: got %d, %d, %v", tc, c.From, c.To, err)
		}
	}
}

func FuzzDurationsAgreeWithGos(f *testing.F) {
	for _, seed := range []string{"1d", "3d4h5m", "106752d", "1.5h", "d"} {
		f.Add(seed)
	}
	wholeDays := regexp.MustCompile(`(^|[a-z])(\d+)d`)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := spec.ParseDuration(text)
		inHours := text
		for wholeDays.MatchString(inHours) {
			inHours = wholeDays.ReplaceAllStringFunc(inHours, func(part string) string {
				m := wholeDays.FindStringSubmatch(part)
				days, _ := new(big.Int).SetString(m[2], 10)
				return m[1] + days.Mul(days, big.NewInt(24)).String() + "h"
			})
		}
		want, wantErr := time.ParseDuration(inHours)
		if !strings.Contains(inHours, "d") && ((err == nil) != (wantErr == nil && want >= 0) || (err == nil && got != want)) {
			t.Errorf("%q: got %v, %v, but %q is %v, %v", text, got, err, inHours, want, wantErr)
		}
	})
}
