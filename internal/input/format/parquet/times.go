package parquet

import (
	"math"
	"slices"
	"time"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format/parquet/columnar"
	"example.com/jobstages/internal/input/rows"
)

// timeScale turns a column's whole numbers into microseconds, as the layout's clock would read their text.
type timeScale struct {
	unit time.Duration
	// highest is the largest number that is plain.
	highest int64
	// local is set if the numbers are what the clocks of its zone showed.
	local *cell.Calendar
}

// newTimeScale returns nil for a column whose values must be spelt.
func newTimeScale(c *columnar.Column, clock *columns.Clock) *timeScale {
	s, latest := &timeScale{unit: c.Unit}, int64(columns.Year10000-1)
	switch {
	case c.Unit == 0 && (clock.NumberUnit() == 0 || !c.IsNumber()):
		return nil
	case c.Unit == 0:
		s.unit, latest = clock.NumberUnit(), int64(clock.Latest())
	case c.IsLocal() && clock.Zone != time.UTC:
		s.local = clock.Calendar
	}
	s.highest = math.MaxInt64 - 1
	if s.unit >= time.Microsecond {
		s.highest = latest / s.unit.Microseconds()
	}
	return s
}

// toMicros converts times in place, given their least and greatest, and returns the new ones.
func (s *timeScale) toMicros(times []int64, first, last int64) (int64, int64) {
	if s.unit == time.Microsecond && s.local == nil && last <= s.highest {
		return first, last
	}
	for i, n := range times {
		switch {
		case n < 0 || n > s.highest:
			times[i] = rows.Odd
			continue
		case s.unit == time.Nanosecond:
			n /= 1000
		default:
			n *= s.unit.Microseconds()
		}
		if s.local != nil {
			offset, shownTwice, err := s.local.Offset(n / 1e6)
			n -= int64(offset) * 1e6
			if shownTwice || err != nil {
				n = rows.Odd
			}
		}
		times[i] = n
	}
	return slices.Min(times), slices.Max(times)
}
