package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/pipeline"
)

var (
	dayCount       = regexp.MustCompile(`([\d.]+)d`)
	errNotDuration = errors.New("it is not a duration such as 500ms, 90s, 10m, 1h30m or 2d, of at most 292 years")
)

// parseDuration reads a Go duration that may have days of 24 hours, as in 1d12h or 1.5d.
func parseDuration(text string) (time.Duration, error) {
	// Each day is read as an hour first, and gets its other 23 below.
	total, err := time.ParseDuration(dayCount.ReplaceAllString(text, "${1}h"))
	if err != nil {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			return 0, fmt.Errorf("it has no unit; write, for instance, %ss or %sm", text, text)
		}
		return 0, errNotDuration
	}
	if total < 0 {
		return 0, errors.New("it is negative")
	}
	for _, days := range dayCount.FindAllStringSubmatch(text, -1) {
		hours, err := time.ParseDuration(days[1] + "h")
		if err != nil || hours > (math.MaxInt64-total)/23 {
			return 0, errNotDuration
		}
		total += 23 * hours
	}
	return total, nil
}

// parseGap reads a duration of 1 µs or more.
func parseGap(text string) (time.Duration, error) {
	d, err := parseDuration(text)
	if err == nil && d < time.Microsecond {
		err = errors.New("it must be 1us or more")
	}
	return d, err
}

// parseWait also takes zero. To the config that would mean the default, so it becomes the shortest
// duration there is.
func parseWait(text string) (time.Duration, error) {
	if d, err := parseDuration(text); err == nil && d == 0 {
		return time.Nanosecond, nil
	}
	return parseGap(text)
}

// timeRange holds --from and --to as typed, since a date-time depends on a --time_zone that may come later.
type timeRange struct{ from, to string }

// resolve sets the bounds of c.
func (r timeRange) resolve(c *pipeline.Config) (err error) {
	if _, err := spec.NewCalendar(c.Layout); err != nil {
		return fault.Configf("%w", err)
	}
	if c.From, c.FromKind, err = parseBound(r.from, c.Layout); err != nil {
		return fault.Configf("invalid value %q for flag --from: %w", r.from, err)
	}
	if c.To, c.ToKind, err = parseBound(r.to, c.Layout); err != nil {
		return fault.Configf("invalid value %q for flag --to: %w", r.to, err)
	}
	if r.to != "" && c.To <= c.From {
		return fault.Configf("--to %s is not after --from %s, so no row could be in the range", r.to, cmp.Or(r.from, "0"))
	}
	return nil
}

// parseBound reads a duration since time 0, or a date-time.
func parseBound(text string, layout datatypes.Layout) (datatypes.Micros, datatypes.BoundKind, error) {
	if text == "" {
		return 0, 0, nil
	}
	d, err := parseDuration(text)
	if errors.Is(err, errNotDuration) || (err != nil && layout.TimeFormat != "") {
		instant, err := spec.ParseInstant(text, layout)
		if err != nil {
			return 0, 0, fmt.Errorf("it is not a duration such as 90m or 2d, and %w", err)
		}
		if layout.TimeZone == "" {
			layout.TimeZone = "Asia/Tokyo" // Only a date with no offset depends on the zone.
			if other, _ := spec.ParseInstant(text, layout); other != instant {
				return instant, datatypes.AsLocalDate, nil
			}
		}
		return instant, datatypes.AsDate, nil
	}
	// Times are whole microseconds, so rounding up keeps the same rows at either end.
	bound := datatypes.MicrosOf(d)
	if d%time.Microsecond != 0 {
		bound++
	}
	return bound, datatypes.AsDuration, err
}
