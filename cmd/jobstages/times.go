package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/pipeline"
)

// parseGap reads a duration of 1 µs or more.
func parseGap(text string) (time.Duration, error) {
	d, err := spec.ParseDuration(text)
	if err == nil && d < time.Microsecond {
		err = errors.New("it must be 1us or more")
	}
	return d, err
}

// parseWait also takes zero. To the config that would mean the default, so it becomes the shortest
// duration there is.
func parseWait(text string) (time.Duration, error) {
	if d, err := spec.ParseDuration(text); err == nil && d == 0 {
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
	d, err := spec.ParseDuration(text)
	if errors.Is(err, spec.ErrNotDuration) || (err != nil && layout.TimeFormat != "") {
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
