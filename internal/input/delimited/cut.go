package delimited

import (
	"bytes"
	"math/bits"
	"slices"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// The assembly reads these.
const (
	maxDigits   = cell.MaxDigits
	endOffset   = 8 * int(rows.End)
	numbersSize = endOffset + 8
)

// cutter finds the cells of many rows in one pass. It takes the rows of one line and the right number of
// cells, whose quotes, if any, stand just around whole cells. It reads the wanted cells as numbers, and stops
// at a row in which one of them is neither empty nor bare digits.
type cutter struct {
	// The assembly reads the fields up to stride.
	delimiter byte
	// width counts the columns, and leading those up to the last that is needed.
	width, leading int
	quads          []quad
	// starts is room for the offsets at which a row's cells start, and for those of one block more. Those of
	// the next row lie stride further on, which is 0 unless some cells are kept.
	starts []uint32
	stride int

	file   *File
	wanted []wantedCell
	// kept lists the places of the cells that Cells gives.
	kept []int
	// data and found are those of the last Cut.
	data  []byte
	found []rows.Numbers
	cells [][]byte
}

type wantedCell struct{ place, role uint32 }

// quad is four neighbouring roles, whose numbers the assembly reads at once.
type quad struct {
	// isWanted is all ones for a role that is wanted. Any other has the place of one that is.
	isWanted  [4]int64
	places    [4]uint32
	firstRole uint64
}

// quadsOf returns those that cover the wanted cells.
func quadsOf(wanted []wantedCell) (quads []quad) {
	for _, w := range wanted {
		if len(quads) == 0 || uint64(w.role) >= quads[len(quads)-1].firstRole+4 {
			quads = append(quads, quad{places: [4]uint32{w.place, w.place, w.place, w.place}, firstRole: uint64(min(w.role, uint32(rows.End)-4))})
		}
		q := &quads[len(quads)-1]
		lane := uint64(w.role) - q.firstRole
		q.isWanted[lane], q.places[lane] = -1, w.place
	}
	return quads
}

// newCutter takes the wanted cells in the order of their roles.
func newCutter(f *File, wanted []wantedCell, keep func(place int) bool) *cutter {
	c := &cutter{delimiter: f.Delimiter, width: f.RowWidth, leading: 1, quads: quadsOf(wanted), wanted: wanted, file: f, cells: make([][]byte, f.RowWidth-f.Skip)}
	for _, w := range wanted {
		c.leading = max(c.leading, int(w.place)+1)
	}
	for place := range c.cells {
		if keep(place) {
			c.kept = append(c.kept, place)
			c.leading = max(c.leading, f.Skip+place+1)
			c.stride = c.leading + 1
		}
	}
	c.starts = make([]uint32, rows.MaxCut*c.stride+1+c.leading+text.Lookahead)
	return c
}

// newNumberCutter returns the rows.Cutter of a file.
func newNumberCutter(f *File) *cutter {
	var wanted []wantedCell
	for r, s := range f.Roles[:rows.End] {
		if s.Place >= 0 {
			wanted = append(wanted, wantedCell{uint32(f.Skip + s.Place), uint32(r)})
		}
	}
	return newCutter(f, wanted, func(place int) bool {
		return slices.ContainsFunc(f.Values, func(s columns.Source) bool { return s.Place == place })
	})
}

// Cut looks at bytes between the length and the capacity of data.
func (c *cutter) Cut(data []byte, found []rows.Numbers) int {
	data = data[:max(0, min(len(data), cap(data)-text.Lookahead))]
	if !bytes.HasSuffix(data, []byte{'\n'}) {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	if c.width < 2 {
		return 0
	}
	c.data, c.found = data, found
	lines := c.cutFastest(data, found)
	if c.file.NoQuoting && lines > 0 {
		if before, _, hasQuote := bytes.Cut(data[:found[lines-1][rows.End]], []byte{'"'}); hasQuote {
			return bytes.Count(before, []byte{'\n'})
		}
	}
	return lines
}

func (c *cutter) Cells(line int) [][]byte {
	f := c.file
	row, starts := c.data, c.starts[line*c.stride+f.Skip:]
	if line > 0 {
		row = row[c.found[line-1][rows.End]:]
	}
	for _, place := range c.kept {
		start, end := starts[place], starts[place+1]-1
		switch {
		case row[start] == '"':
			c.cells[place] = row[start+1 : end-1]
		case f.Padded || (start == 0 && !f.KeepMarks):
			c.cells[place] = f.Bare(row[start:end], start == 0)
		default:
			c.cells[place] = row[start:end]
		}
	}
	return c.cells
}

// newGridCutter returns that of a file.
func newGridCutter(f *File) rows.GridCutter {
	c := newCutter(f, nil, f.Needs)
	grid := &rows.Grid{Bounds: c.starts, Stride: c.stride, Cells: c.Cells}
	for place := range c.cells {
		grid.Slots = append(grid.Slots, f.Skip+place)
	}
	return func(data []byte, found []rows.Numbers) (*rows.Grid, int) {
		grid.Data = data
		return grid, c.Cut(data, found)
	}
}

// cutByWords is the portable cutter. data ends in "\n", and text.Lookahead bytes follow it.
func (c *cutter) cutByWords(data []byte, found []rows.Numbers) int {
	done := 0
	for i := range found {
		length := bytes.IndexByte(data[done:], '\n')
		if length < 0 {
			return i
		}
		row, starts := bytes.TrimSuffix(data[done:done+length], []byte{'\r'}), c.starts[i*c.stride:]
		if !c.findStarts(row, starts) {
			return i
		}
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
