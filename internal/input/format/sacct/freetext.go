package sacct

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// freeText names, in lower case, the fields that can hold the delimiter or a line end.
var freeText = strings.Fields("jobname comment admincomment systemcomment constraints extra submitline workdir wckey stdin stdout stderr")

var wholeID = regexp.MustCompile(`^\d+(_\d+|_\[.*|\+\d+)?(\.[\w+]+)?$`)

func (f *file) countFields(row []byte) int { return bytes.Count(row, f.delimiter) + 1 }

// idOf returns the cell of a line where a row has its ID, or nil.
func (f *file) idOf(line []byte) []byte {
	cells := bytes.SplitN(text.Trim(line), f.delimiter, f.id+2)
	if len(cells) <= f.id {
		return nil
	}
	return bytes.TrimSpace(cells[f.id])
}

// hasID reports whether a line has an ID where a row does, or is a header.
func (f *file) hasID(line []byte) bool {
	return wholeID.Match(f.idOf(line)) || bytes.Contains(line, []byte(f.Titles[f.id]+string(f.delimiter)))
}

// startsRow reports whether a line is a row or a header, good or bad, and so no part of a cell above it.
func (f *file) startsRow(line []byte) bool { return f.countFields(line) >= f.Width || f.hasID(line) }

// continues joins lines until a row has all its fields. Those after that can only add to the last field.
func (f *file) continues(row, next []byte) bool {
	short := f.countFields(row) < f.Width
	switch {
	case !short && (!f.endsFree || !slices.Contains(f.needed, f.Width-1)):
		return false
	case short && f.id < f.free[0]: // Nothing can move the ID of a row that starts here.
		return !f.hasID(next)
	}
	return !f.startsRow(next)
}

// isText reports whether lines have nothing of a row, which therefore cannot be lost with them.
func (f *file) isText(lines []byte) bool {
	for line := range bytes.Lines(lines) {
		if f.startsRow(line) || (f.countFields(line) > 1 && slices.ContainsFunc(bytes.Split(line, f.delimiter), f.isTime)) {
			return false
		}
	}
	return true
}

func (f *file) isTime(text []byte) bool {
	_, _, err := f.Time(bytes.TrimSpace(text))
	return err == nil
}

// fit gives the surplus cells of a row back to the fields of free text. Between two of those, the other
// fields form a block that may be shifted by any part of the surplus. The row is read if the least shifts
// that fit, and the greatest, agree on all that is needed.
func (f *file) fit(cells [][]byte) ([][]byte, error) {
	surplus, last := len(cells)-f.Width, len(f.free)
	if surplus < 0 {
		return nil, rows.ErrWidth(len(cells), f.Width)
	}
	errAmbiguous := fmt.Errorf("%w, as a field holds the delimiter or a line end; export it with another, such as sacct --delimiter '^|^'",
		rows.ErrWidth(len(cells), f.Width))
	if last == 0 {
		return nil, errAmbiguous
	}
	least, greatest := make([]int, last+1), make([]int, last+1)
	least[last], greatest[last] = surplus, surplus
	for block := 1; block < last; block++ {
		shift := least[block-1]
		for shift <= surplus && !f.blockFits(cells, block, shift) {
			shift++
		}
		if shift > surplus {
			return nil, errAmbiguous
		}
		least[block] = shift
	}
	for block := last - 1; block > 0; block-- {
		shift := greatest[block+1]
		for !f.blockFits(cells, block, shift) {
			shift--
		}
		greatest[block] = shift
	}
	one, other := f.shifted(cells, least), f.shifted(cells, greatest)
	for place := range one {
		if slices.Contains(f.needed, place) && !bytes.Equal(one[place], other[place]) {
			return nil, errAmbiguous
		}
		if !slices.Contains(f.free, place) && bytes.IndexByte(one[place], '\n') >= 0 {
			return nil, fmt.Errorf("the row ends in its field %s", f.Titles[place])
		}
	}
	return one, nil
}

// blockFits reports whether the fields between two of free text could be the cells so far to their right.
func (f *file) blockFits(cells [][]byte, block, shift int) bool {
	for place := f.free[block-1] + 1; place < f.free[block]; place++ {
		text := bytes.TrimSpace(cells[place+shift])
		fits := bytes.IndexByte(cells[place+shift], '\n') < 0
		switch strings.ToLower(f.Titles[place]) {
		case "jobid", "jobidraw":
			fits = fits && wholeID.Match(text)
		case "submit":
			fits = fits && f.isTime(text)
		case "start", "end", "eligible":
			fits = fits && (f.isTime(text) || columns.IsNoTime(text))
		case "user", "group", "account", "partition":
			fits = fits && !bytes.ContainsAny(text, " \t")
		case "state":
			fits = fits && len(text) > 1 && bytes.Equal(text[:2], bytes.ToUpper(text[:2])) && !cell.StartsWithDigit(text)
		case "ncpus", "alloccpus", "reqcpus", "nnodes", "elapsed", "exitcode", "uid", "gid":
			fits = fits && (len(text) == 0 || cell.StartsWithDigit(text))
		}
		if !fits {
			return false
		}
	}
	return true
}

// shifted returns one cell for each field, given the shift of each block.
func (f *file) shifted(cells [][]byte, shifts []int) [][]byte {
	fields := make([][]byte, f.Width)
	block := 0
	for place := range fields {
		first := place + shifts[block]
		fields[place] = cells[first]
		if block < len(f.free) && f.free[block] == place {
			block++
			fields[place] = bytes.Join(cells[first:place+shifts[block]+1], f.delimiter)
		}
	}
	return fields
}
