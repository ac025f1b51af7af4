package rows

// Grid is some rows of one line each, and where their cells are.
type Grid struct {
	// Data starts with the first row, and has room for text.Lookahead bytes after the last.
	Data []byte
	// Bounds has Stride offsets for each row, counted from its start. Of those, Slots[place] is where a
	// needed cell starts, and the next is one byte after its end. A cell that starts with a quote ends with
	// one, and its text lies between the two.
	Bounds []uint32
	Slots  []int
	Stride int
	// Escaped lists the rows in which that is not the text of some cell. Spaces and a byte order mark
	// around a cell do not count for this.
	Escaped []int
	// Cells returns the needed cells of a row.
	Cells func(row int) [][]byte
}

// GridCutter is a text format's part of a [GridScanner]. It cuts the first lines of data, which ends in "\n",
// and sets the [End] of each in found. It stops at a line that it cannot vouch for, or when found is full,
// and returns how many it has cut.
type GridCutter func(data []byte, found []Numbers) (*Grid, int)

// column walks down one of a grid's.
type column struct {
	data   []byte
	bounds []uint32
	stride int
}

func (g *Grid) column(place int) column {
	return column{g.Data[:cap(g.Data)], g.Bounds[g.Slots[place]:], g.Stride}
}

// at returns where the text is in a row that starts at the offset line.
func (c *column) at(row int, line int64) (start, end uint32) {
	start, end = uint32(line)+c.bounds[row*c.stride], uint32(line)+c.bounds[row*c.stride+1]-1
	if c.data[start] == '"' {
		return start + 1, end - 1
	}
	return start, end
}
