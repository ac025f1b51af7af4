package columnar

import (
	"fmt"
	"slices"

	"example.com/jobstages/internal/input/rows"
)

// outOfRange stands for a value that the footer rules out. A sound dictionary may hold one that no row has.
const outOfRange = rows.Odd - 1

// Take moves on by a batch of at most [rows.MaxRows] rows, and returns their numbers, which are good until the next
// call. A null gives [rows.NoNumber], and a value that is no whole number from 0 up gives [rows.Odd].
func (c *Cursor) Take(count int) (rows.Vector, error) {
	c.first, c.next = c.next, c.next+count
	b := rows.Vector{Values: c.batch[:count]}
	switch {
	case !c.indexed:
		b.Low, b.High = c.convert(b.Values, c.source, c.first)
	case c.source == &c.dictionary && !c.hasNulls && c.words.Low != outOfRange:
		b = c.words
		b.Index, b.Dictionary = c.index[c.first:c.next], true
	default:
		for i, at := range c.index[c.first:c.next] {
			if at < 0 {
				b.Values[i] = rows.NoNumber
			} else if c.source == &c.dictionary {
				b.Values[i] = c.words.Values[at]
			} else {
				c.convert(b.Values[i:i+1], c.source, int(at))
			}
		}
		b.Low, b.High = slices.Min(b.Values), slices.Max(b.Values)
	}
	// Few writers add checksums, so this is often all that shows a changed byte.
	if b.Low == outOfRange {
		return b, fmt.Errorf("a value of %s lies outside the range that the footer gives", c.column.Path)
	}
	return b, nil
}

// convert gives the numbers of the values from the position first on, as many as fit, and their least and greatest.
func (c *Cursor) convert(into []int64, v *vector, first int) (low, high int64) {
	low, high = c.column.wholes(into, v, first)
	if len(into) == 0 || (c.Number == nil && (high < 0 || (max(low, 0) >= c.lowest && high <= c.highest))) {
		return low, high
	}
	for i, n := range into {
		switch {
		case n >= 0 && (n < c.lowest || n > c.highest):
			into[i] = outOfRange
		case c.Number == nil:
		case uint64(n) >= uint64(len(c.small)):
			into[i] = c.number(v.value(first+i, c.column.width))
		default:
			if !c.small[n].known {
				c.small[n].number, c.small[n].known = c.number(v.value(first+i, c.column.width)), true
			}
			into[i] = c.small[n].number
		}
	}
	return slices.Min(into), slices.Max(into)
}

func (c *Cursor) number(stored []byte) int64 {
	if c.column.IsText() {
		return c.Number(stored)
	}
	text, exact := c.column.appendText(c.text[:0], stored)
	c.text = text
	if !exact {
		return rows.Odd
	}
	return c.Number(text)
}
