package delimited

import (
	"bytes"
	"math/bits"
	"slices"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
	"example.com/jobstages/internal/spec"
)

// maxDigits is for the assembly.
const maxDigits = cell.MaxDigits

// cutter is the rows.Cutter of delimited text. It finds the cells of many rows in one pass. It takes the rows
// of one line and the right number of cells, whose quotes, if any, stand just around whole cells.
type cutter struct {
	// The assembly reads the fields up to ends.
	delimiter byte
	// width counts the columns, and leading those up to the last that is needed.
	width, leading int
	// quads lists the cells that are read as digits.
	quads []quad
	// starts is room for the offsets at which a row's cells start, and for those of one block more. Those of
	// the next row lie stride further on, which is 0 unless some cells are kept.
	starts []uint32
	stride int
	// ends is where the offset after each row goes.
	ends *uint32

	lines *rows.Lines
	file  *File
	// data is that of the last Cut.
	data []byte
}

// quad is four cells that the assembly reads at once. One may stand several times, to fill it up.
type quad struct {
	places  [4]uint32
	columns [4]*[rows.MaxRows]int64
}

func (f *File) newCutter(lines *rows.Lines, digits bool) *cutter {
	c := &cutter{delimiter: f.Delimiter, width: f.RowWidth, leading: 1, ends: &lines.Starts[1], lines: lines, file: f}
	kept := f.Places()
	if len(kept) > 0 {
		c.leading = f.Skip + kept[len(kept)-1] + 1
	}
	if digits {
		kept = f.ValuePlaces()
		c.quads = f.quads(lines)
	}
	if len(kept) > 0 {
		c.stride = c.leading + 1
	}
	c.starts = make([]uint32, rows.MaxRows*c.stride+1+c.leading+text.Lookahead)
	return c
}

func (f *File) quads(lines *rows.Lines) (quads []quad) {
	var roles []spec.Role
	for r := range rows.NumVectors {
		if f.Roles[r].Place >= 0 {
			roles = append(roles, r)
		}
	}
	for four := range slices.Chunk(roles, 4) {
		var q quad
		for lane := range q.places {
			r := four[min(lane, len(four)-1)]
			q.places[lane], q.columns[lane] = uint32(f.Skip+f.Roles[r].Place), &lines.Numbers[r]
		}
		quads = append(quads, q)
	}
	return quads
}

// Cut looks at bytes between the length and the capacity of data.
func (c *cutter) Cut(data []byte, most int) int {
	data = data[:max(0, min(len(data), cap(data)-text.Lookahead))]
	if !bytes.HasSuffix(data, []byte{'\n'}) {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	if c.width < 2 {
		return 0
	}
	c.data = data
	lines := c.cutFastest(data, min(most, rows.MaxRows))
	if c.stride == 0 || !c.file.NoQuoting { // No cell is kept, or the cutter knows the quotes.
		return lines
	}
	if quote := bytes.IndexByte(data[:c.lines.Starts[lines]], '"'); quote >= 0 {
		return bytes.Count(data[:quote], []byte{'\n'})
	}
	return lines
}

func (c *cutter) Texts(place int, selected []uint16, into [][]byte) {
	f := c.file
	place += f.Skip
	sliceCells(c.data, &c.lines.Starts, c.starts[place:], c.stride, selected, into)
	for i, text := range into {
		switch last := len(text) - 1; {
		case last < 0:
		case text[0] == '"':
			into[i] = text[1:last]
		case !cell.IsVisible(text[0]) || !cell.IsVisible(text[last]):
			into[i] = f.Bare(text, place == 0)
		}
	}
}

// sliceCells is a function of its own so that its loop stays in registers.
//
//go:noinline
func sliceCells(data []byte, lines *[rows.MaxRows + 1]uint32, starts []uint32, stride int, selected []uint16, into [][]byte) {
	into = into[:len(selected)]
	for i := range selected {
		row := int(selected[i])
		line, at := lines[row&(rows.MaxRows-1)], row*stride
		into[i] = data[line+starts[at] : line+starts[at+1]-1]
	}
}

// cutByWords is the portable cutter. data ends in "\n", and text.Lookahead bytes follow it.
func (c *cutter) cutByWords(data []byte, most int) int {
	done := 0
	for i := range most {
		length := bytes.IndexByte(data[done:], '\n')
		if length < 0 {
			return i
		}
		row, starts := bytes.TrimSuffix(data[done:done+length], []byte{'\r'}), c.starts[i*c.stride:]
		if !c.findStarts(row, starts) || !c.readDigits(i, row, starts) {
			return i
		}
		done += length + 1
		c.lines.Starts[i+1] = uint32(done)
	}
	return most
}

// readDigits reports whether the quads' cells in the row with the index i are all bare digits, or empty.
func (c *cutter) readDigits(i int, row []byte, starts []uint32) bool {
	for q := range c.quads {
		for lane, place := range &c.quads[q].places {
			start := starts[place]
			n, ok := cell.ReadDigits((*[maxDigits]byte)(row[start:start+maxDigits]), starts[place+1]-start-1)
			if !ok {
				return false
			}
			c.quads[q].columns[lane][i] = n
		}
	}
	return true
}

// findStarts fills starts from a mask of the delimiters in each 32 bytes, if the cutter takes the row.
func (c *cutter) findStarts(row []byte, starts []uint32) bool {
	starts[0] = 0
	if bytes.IndexByte(row, '"') >= 0 {
		return c.findQuotedStarts(row, starts)
	}
	needed, d := min(c.leading, c.width-1), c.delimiter
	if bytes.Count(row, []byte{d}) != c.width-1 {
		return false
	}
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
		starts[c.width] = uint32(len(row) + 1)
	}
	return true
}

func (c *cutter) findQuotedStarts(row []byte, starts []uint32) bool {
	at := 0
	for n := 1; n <= c.width && at <= len(row); n++ {
		if at < len(row) && row[at] == '"' {
			length := bytes.IndexByte(row[at+1:], '"')
			if length < 0 {
				return false
			}
			at += length + 2
		} else {
			for at < len(row) && row[at] != c.delimiter && row[at] != '"' {
				at++
			}
		}
		if at < len(row) && row[at] != c.delimiter {
			return false
		}
		at++
		if n <= c.leading {
			starts[n] = uint32(at)
		}
		if n == c.width {
			return at > len(row)
		}
	}
	return false
}
