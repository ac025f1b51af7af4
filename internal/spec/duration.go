package spec

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"
)

var (
	dayCount = regexp.MustCompile(`([\d.]+)d`)
	// ErrNotDuration is about text that is neither a duration nor a bare number.
	ErrNotDuration = errors.New("it is not a duration such as 500ms, 90s, 10m, 1h30m or 2d, of at most 292 years")
)

// ParseDuration reads a Go duration that may have days of 24 hours, as in 1d12h or 1.5d.
func ParseDuration(text string) (time.Duration, error) {
	// Each day is read as an hour first, and gets its other 23 below.
	total, err := time.ParseDuration(dayCount.ReplaceAllString(text, "${1}h"))
	if err != nil {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			return 0, fmt.Errorf("it has no unit; write, for instance, %ss or %sm", text, text)
		}
		return 0, ErrNotDuration
	}
	if total < 0 {
		return 0, errors.New("it is negative")
	}
	for _, days := range dayCount.FindAllStringSubmatch(text, -1) {
		hours, err := time.ParseDuration(days[1] + "h")
		if err != nil || hours > (math.MaxInt64-total)/23 {
			return 0, ErrNotDuration
		}
		total += 23 * hours
	}
	return total, nil
}
