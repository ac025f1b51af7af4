package traceio

import (
	"example.com/jobstages/internal/input/rows"
)

// minuteCounter counts times by their minute. It goes to its map only when the minute changes.
type minuteCounter struct {
	counts    map[int64]int64
	minute, n int64
}

// addMeasured counts a row, unless it has one of a trace's times before and after it.
func (c *minuteCounter) addMeasured(b *rows.Block, row int) {
	const length = 60_000_000
	t := b.Times[row]
	if b.Trace && !t.InTrace() {
		return
	}
	minute := int64(t / length)
	if t%length < 0 {
		minute--
	}
	if minute != c.minute {
		c.finish()
		c.minute = minute
	}
	c.n++
}

func (c *minuteCounter) finish() map[int64]int64 {
	if c.counts == nil {
		c.counts = map[int64]int64{}
	}
	if c.n > 0 {
		c.counts[c.minute] += c.n
		c.n = 0
	}
	return c.counts
}
