package delimited

import (
	"bytes"
	"math/bits"

	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// The assembly reads these.
const (
	maxDigits   = cell.MaxDigits
	noNumber    = rows.NoNumber
	endOffset   = 8 * int(rows.End)
	numbersSize = endOffset + 8
)

// cutter is the rows.Cutter of delimited text. It takes the rows with no quote and the right number of
// cells, in which the cell of each role is empty or bare digits.
type cutter struct {
	// The assembly reads the fields up to stride.
	delimiter byte
	// width counts the columns, and leading those up to the last that is wanted.
	width, leading int
	wanted         []wantedCell
	// starts is room for the offsets at which a row's cells start, and for those of one block more. Those of
	// the next row lie stride further on, which is 0 unless values are wanted.
	starts []uint32
	stride int

	file *File
	// data and found are those of the last Cut.
	data  []byte
	found []rows.Numbers
	cells [][]byte
}

type wantedCell struct{ place, role uint32 }

func newCutter(f *File) *cutter {
	c := &cutter{delimiter: f.Delimiter, width: f.RowWidth, file: f, cells: make([][]byte, f.RowWidth-f.Skip)}
	for r, s := range f.Roles[:rows.End] {
		if s.Place >= 0 {
			c.wanted = append(c.wanted, wantedCell{uint32(f.Skip + s.Place), uint32(r)})
			c.leading = max(c.leading, f.Skip+s.Place+1)
		}
	}
	for _, s := range f.Values {
		if s.Place >= 0 && s.Place < len(c.cells) {
			c.leading = max(c.leading, f.Skip+s.Place+1)
			c.stride = c.leading + 1
		}
	}
	c.starts = make([]uint32, rows.MaxCut*c.stride+1+c.leading+text.Lookahead)
	return c
}

// Cut looks at bytes between the length and the capacity of data.
func (c *cutter) Cut(data []byte, found []rows.Numbers) int {
	data = data[:max(0, min(len(data), cap(data)-text.Lookahead))]
	if !bytes.HasSuffix(data, []byte{'\n'}) {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	if c.width < 2 || len(c.wanted) == 0 {
		return 0
	}
	c.data, c.found = data, found
	return c.cutFastest(data, found)
}

func (c *cutter) Cells(line int) [][]byte {
	row, starts := c.data, c.starts[line*c.stride+c.file.Skip:]
	if line > 0 {
		row = row[c.found[line-1][rows.End]:]
	}
	for i := range c.file.Values {
		if place := c.file.Values[i].Place; uint(place) < uint(len(c.cells)) {
			c.cells[place] = row[starts[place] : starts[place+1]-1]
			if c.file.Padded {
				c.cells[place] = bytes.TrimSpace(c.cells[place])
			}
		}
	}
	return c.cells
}

// cutByWords is the portable cutter. data ends in "\n", and text.Lookahead bytes follow it.
func (c *cutter) cutByWords(data []byte, found []rows.Numbers) int {
	delimiter, done := [1]byte{c.delimiter}, 0
	for i := range found {
		length := bytes.IndexByte(data[done:], '\n')
		if length < 0 {
			return i
		}
		row, starts := data[done:done+length], c.starts[i*c.stride:]
		if bytes.Count(row, delimiter[:]) != c.width-1 || bytes.IndexByte(row, '"') >= 0 {
			return i
		}
		c.findStarts(row, starts)
		for _, w := range c.wanted {
			start := starts[w.place]
			n, ok := cell.ReadDigits((*[maxDigits]byte)(row[start:start+maxDigits]), starts[w.place+1]-start-1)
			if !ok {
				return i
			}
			found[i][w.role] = n
		}
		done += length + 1
		found[i][rows.End] = int64(done)
	}
	return len(found)
}

// findStarts fills starts for a row of the right width, from a mask of the delimiters in each 32 bytes.
func (c *cutter) findStarts(row []byte, starts []uint32) {
	needed, d := min(c.leading, c.width-1), c.delimiter
	starts[0] = 0
	for at, n := 0, 0; n < needed; at += 32 {
		block := (*[32]byte)(row[at : at+32])
		mask := cell.EqualBytes(block[0:], d) | cell.EqualBytes(block[8:], d)<<8 |
			cell.EqualBytes(block[16:], d)<<16 | cell.EqualBytes(block[24:], d)<<24
		for ; mask != 0; mask &= mask - 1 {
			n++
			starts[n] = uint32(at + bits.TrailingZeros64(mask) + 1)
		}
	}
	if c.leading == c.width {
		starts[c.width] = uint32(len(bytes.TrimSuffix(row, []byte{'\r'})) + 1)
	}
}
