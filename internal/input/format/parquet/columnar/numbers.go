package columnar

import (
	"fmt"
	"slices"
)

// What a [Cursor] gives in place of a value that is no whole number from 0 up.
const (
	Null  = -1
	Other = -2
	// outOfRange is for a value that the footer rules out. A sound dictionary may hold one that no row has.
	outOfRange = -3
)

// MaxBatch is the most rows in a [Batch].
const MaxBatch = 512

// Batch holds, for each of some rows, a whole number, [Null] or [Other]: that of row i is Values[Index[i]].
type Batch struct {
	Values []int64
	Index  []int32
	// Low and High bound the numbers, but need not be among them.
	Low, High int64
	// Dictionary means that the Values are the column's dictionary, and so the same in each such batch.
	Dictionary bool
}

// inOrder is the Index of a batch that has no dictionary.
var inOrder = func() (index [MaxBatch]int32) {
	for i := range index {
		index[i] = int32(i)
	}
	return index
}()

// Flatten returns each row's number, in room if need be, and the least and the greatest of them.
func (b Batch) Flatten(room []int64) (numbers []int64, low, high int64) {
	if &b.Index[0] == &inOrder[0] {
		return b.Values, b.Low, b.High
	}
	numbers = room[:len(b.Index)]
	for i, at := range b.Index {
		numbers[i] = b.Values[at]
	}
	return numbers, slices.Min(numbers), slices.Max(numbers)
}

// Take moves on by a batch of rows, which is good until the next call.
func (c *Cursor) Take(rows int) (Batch, error) {
	c.first, c.next = c.next, c.next+rows
	b := Batch{Values: c.batch[:rows], Index: inOrder[:rows]}
	switch {
	case c.source == nil:
		b.Values[0] = Null
		return Batch{Values: b.Values, Index: allFirst[:rows], Low: Null, High: Null}, nil
	case !c.indexed:
		b.Low, b.High = c.convert(b.Values, c.source, c.first)
	case c.source == &c.dictionary && !c.hasNulls && c.words.Low != outOfRange:
		b = c.words
		b.Index, b.Dictionary = c.index[c.first:c.next], true
	default:
		for i, at := range c.index[c.first:c.next] {
			if at < 0 {
				b.Values[i] = Null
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

var allFirst [MaxBatch]int32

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
		return Other
	}
	return c.Number(text)
}
