package parquet

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/format/parquet/columnar"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/input/text"
)

// flushRows is how many rows are read before they are delivered.
const flushRows = 8192

// group decodes one row group, a batch at a time.
type group struct {
	*file
	into *rows.Builder
	// read lists the places of the columns that have a cursor. The other slices are indexed by place.
	read    []int
	cursors []*columnar.Cursor
	cells   [][]byte
	spelt   [][]byte
	// vectors is nil if each row must be spelt. scale is nil if a cursor gives the times as microseconds.
	vectors *rows.Vectors
	scale   *timeScale
	times   [rows.MaxRows]int64
}

// decodeGroup reads a row group, whose first row has the given number in the file.
func (f *file) decodeGroup(b *rows.Builder, index int, number, count int64) *rows.LineError {
	width := len(f.Columns)
	g := &group{file: f, into: b, cursors: make([]*columnar.Cursor, width), cells: make([][]byte, width), spelt: make([][]byte, width)}
	broken := func(err error) *rows.LineError {
		return &rows.LineError{Line: number, Cause: explain(err), OfFile: true}
	}
	for _, place := range f.needed {
		if g.isOnlyChecked(place) && g.AllWhole(index, place) {
			continue
		}
		cursor, err := f.Cursor(index, place)
		if err != nil {
			return broken(err)
		}
		defer cursor.Close()
		g.read, g.cursors[place] = append(g.read, place), cursor
	}
	g.startVectors()
	for end, flushed := number+count, number; number < end; {
		n, err := g.nextBatch(int(min(end-number, rows.MaxRows)))
		if err != nil {
			return broken(err)
		}
		for row := g.takePlain(0); row < n; row = g.takePlain(row + 1) {
			if stop := g.takeRow(row, number+int64(row)); stop != nil {
				return stop
			}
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

// isOnlyChecked reports whether a column holds tasks that nobody looks at, and that a row may lack.
func (g *group) isOnlyChecked(place int) bool {
	l := g.layout
	r, _ := l.RoleAt(place)
	return r == spec.Task && l.Flags.SkipTask && !l.Flags.NeedTask && l.Flags.Table == spec.Tasks && !l.BatchLog &&
		!slices.Contains(l.ValuePlaces(), place)
}

// startVectors has each role's cursor give the numbers of the vectors, if there can be any.
func (g *group) startVectors() {
	l := g.layout
	for r := range rows.NumVectors {
		if first, _ := l.RoleAt(l.Roles[r].Place); first != r && l.Roles[r].Place >= 0 {
			return // A cursor gives one role's numbers.
		}
	}
	g.vectors = g.into.NewVectors(g)
	if g.vectors == nil {
		return
	}
	g.scale = newTimeScale(&g.Columns[l.Roles[spec.Time].Place], &l.Clock)
	for _, place := range g.read {
		r, hasRole := l.RoleAt(place)
		isJustNumber := r != spec.Time && r != spec.Type && !l.IsName(r) && !g.Columns[place].IsText()
		if !hasRole || isJustNumber || (r == spec.Time && g.scale != nil) {
			continue
		}
		g.cursors[place].Number = func(value []byte) int64 {
			if len(value) > text.MaxRowBytes {
				return rows.Odd
			}
			return g.into.Number(r, value)
		}
	}
}

// Texts spells some rows of the batch as a CSV would hold them.
func (g *group) Texts(place int, rows []uint16, into [][]byte) {
	cursor, spelt := g.cursors[place], g.spelt[place][:0]
	if cursor == nil {
		clear(into)
		return
	}
	for i, row := range rows {
		start := len(spelt)
		spelt, _ = cursor.AppendText(spelt, int(row))
		into[i] = spelt[start:]
	}
	g.spelt[place] = spelt
}

// nextBatch ends early where any column's page does.
func (g *group) nextBatch(count int) (int, error) {
	for _, place := range g.read {
		ready, err := g.cursors[place].Ready()
		if err != nil {
			return 0, err
		}
		count = min(count, ready)
	}
	for _, place := range g.read {
		batch, err := g.cursors[place].Take(count)
		if err != nil {
			return 0, err
		}
		switch r, hasRole := g.layout.RoleAt(place); {
		case g.vectors == nil || !hasRole:
		case r == spec.Time:
			g.setTimes(batch)
		default:
			g.vectors.Roles[r] = batch
		}
	}
	return count, nil
}

// setTimes gives the vector of times a value for each row, and exact bounds.
func (g *group) setTimes(times rows.Vector) {
	if times.Index != nil {
		each := g.times[:len(times.Index)]
		for i, at := range times.Index {
			each[i] = times.Values[at]
		}
		times = rows.Vector{Values: each, Low: slices.Min(each), High: slices.Max(each)}
	}
	if g.scale != nil {
		times.Low, times.High = g.scale.toMicros(times.Values, times.Low, times.High)
	}
	g.vectors.Len, g.vectors.Roles[spec.Time] = len(times.Values), times
}

// takePlain takes the batch's rows from first on, and returns the first that is left for [group.takeRow].
func (g *group) takePlain(first int) int {
	if g.vectors == nil {
		return first
	}
	return g.into.Take(g.vectors, first)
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
	if t, err := cell.Time(value); !hasRole || (r == spec.Time && err == nil && datatypes.Micros(t) == datatypes.AfterTrace) {
		return nil
	}
	return cell.Explain(r.String(), string(value), cell.ErrRounded)
}
