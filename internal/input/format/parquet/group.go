package parquet

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/format/parquet/columnar"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// flushRows is how many rows are read before they are delivered.
const flushRows = 8192

// A null is an empty cell to the fast path. This does not compile if they come to differ.
var _ = [1]int{}[columnar.Null-rows.NoNumber]

// group decodes one row group, a batch at a time.
type group struct {
	*file
	into *rows.Builder
	// read lists the places of the columns that have a cursor. The other slices are indexed by place.
	read    []int
	cursors []*columnar.Cursor
	batches []columnar.Batch
	cells   [][]byte
	// rules is nil if there is no fast path.
	rules *rows.Rules
	found [rows.MaxVector]rows.Numbers
}

// decodeGroup reads a row group, whose first row has the given number in the file.
func (f *file) decodeGroup(b *rows.Builder, index int, number, count int64) *rows.LineError {
	width := len(f.Columns)
	g := &group{file: f, into: b, cursors: make([]*columnar.Cursor, width), batches: make([]columnar.Batch, width), cells: make([][]byte, width)}
	broken := func(err error) *rows.LineError {
		return &rows.LineError{Line: number, Cause: explain(err), OfFile: true}
	}
	for _, place := range f.needed {
		if g.canSkip(place) {
			continue
		}
		cursor, err := f.Cursor(index, place)
		if err != nil {
			return broken(err)
		}
		defer cursor.Close()
		g.read, g.cursors[place] = append(g.read, place), cursor
	}
	g.findRules()
	for end, flushed := number+count, number; number < end; {
		n, err := g.nextBatch(int(min(end-number, rows.MaxVector)))
		if err != nil {
			return broken(err)
		}
		if stop := g.takeBatch(n, number); stop != nil {
			return stop
		}
		number += int64(n)
		if number-flushed >= flushRows {
			flushed = number
			if !b.Flush() {
				break
			}
		}
	}
	return nil
}

// canSkip reports whether a column holds only tasks that nobody looks at, and for which no row could be bad.
func (g *group) canSkip(place int) bool {
	l := g.layout
	r, _ := l.RoleAt(place)
	return r == columns.Task && g.into.SkipTask && l.Flags.Table == columns.Tasks && g.AllWhole(place) &&
		!slices.ContainsFunc(l.Values, func(s columns.Source) bool { return s.Place == place })
}

// nextBatch ends early where any column's page does.
func (g *group) nextBatch(count int) (_ int, err error) {
	for _, place := range g.read {
		ready, err := g.cursors[place].Ready()
		if err != nil {
			return 0, err
		}
		count = min(count, ready)
	}
	for _, place := range g.read {
		g.batches[place], err = g.cursors[place].Take(count)
		if err != nil {
			return 0, err
		}
	}
	return count, nil
}

// takeBatch goes the quickest way that is exact: the whole batch at once, runs of plain rows, or row by row.
func (g *group) takeBatch(count int, number int64) *rows.LineError {
	if g.rules != nil {
		var vectors [rows.End]rows.Vector
		for r := range vectors {
			if place := g.layout.Roles[r].Place; place >= 0 {
				vectors[r] = rows.Vector(g.batches[place])
			}
		}
		if g.rules.TakeVectors(&vectors) {
			return nil
		}
		g.transpose(&vectors)
	}
	for row := g.takePlain(0, count); row < count; row = g.takePlain(row+1, count) {
		if stop := g.takeRow(row, number+int64(row)); stop != nil {
			return stop
		}
	}
	return nil
}

func (g *group) findRules() {
	g.rules = g.into.Rules()
	if g.rules == nil {
		return
	}
	if place := g.layout.Roles[columns.Type].Place; place >= 0 && g.cursors[place].IsText() {
		if r, _ := g.layout.RoleAt(place); r != columns.Type || place == g.layout.Roles[columns.Task].Place {
			g.rules = nil
			return
		}
		// A word in the column's dictionary is looked up once, and then stands for its place among the types.
		g.rules.Types = nil
		g.cursors[place].Number = func(word []byte) int64 {
			t, err := g.layout.Type(word)
			if err != nil {
				return columnar.Other
			}
			g.rules.Types = append(g.rules.Types, t)
			return int64(len(g.rules.Types) - 1)
		}
	}
	for i := range g.found {
		g.found[i] = rows.Blank
	}
}

// transpose turns the batch's columns into rows of numbers. A row with any other value gets no time, and
// so is left to takeRow.
func (g *group) transpose(vectors *[rows.End]rows.Vector) {
	for r := range vectors {
		for i, n := range vectors[r].Values {
			g.found[i][r] = n
			if n == columnar.Other {
				g.found[i][columns.Time] = rows.NoNumber
			}
		}
	}
}

// takePlain takes the batch's rows from first on, and returns the first that is not plain.
func (g *group) takePlain(first, count int) int {
	if g.rules == nil {
		return first
	}
	return first + g.rules.Take(g.found[first:count], func(row int) [][]byte {
		for _, s := range g.layout.Values {
			if s.Place >= 0 && g.cursors[s.Place] != nil {
				g.cells[s.Place], _ = g.cursors[s.Place].AppendText(g.cells[s.Place][:0], first+row)
			}
		}
		return g.cells
	})
}

// takeRow spells a row's values as text, and has them read like any other format's.
func (g *group) takeRow(row int, number int64) *rows.LineError {
	var err error
	for _, place := range g.read {
		value, exact := g.cursors[place].AppendText(g.cells[place][:0], row)
		g.cells[place] = value
		if len(value) > text.MaxRowBytes {
			err = cmp.Or(err, rows.Fatalf("a value is longer than %d MiB, which is the limit", text.MaxRowBytes>>20))
		} else if !exact {
			err = cmp.Or(err, g.checkRounded(place, value))
		}
	}
	if err == nil {
		err = g.into.Add(g.cells)
	}
	if err == nil {
		return nil
	}
	var shown []byte
	for _, place := range g.read {
		shown = fmt.Appendf(shown, " %s=%.*s", g.Columns[place].Path, rows.MaxRejectBytes, g.cells[place])
	}
	return g.into.Refuse(number, shown[min(1, len(shown)):], err)
}

// checkRounded refuses a float that may have been rounded, if it plays a role and does not stand for 2^63-1.
func (g *group) checkRounded(place int, value []byte) error {
	r, hasRole := g.layout.RoleAt(place)
	if t, err := cell.Time(value); !hasRole || (r == columns.Time && err == nil && datatypes.Micros(t) == datatypes.AfterTrace) {
		return nil
	}
	return cell.Explain(r.String(), string(value), cell.ErrRounded)
}
