package input

import (
	"fmt"
	"math"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columnar"
)

const (
	// parquetBatchRows keeps a batch in the processor's nearest cache.
	parquetBatchRows = 256
	parquetFlushRows = 8192
)

// A null is an empty cell to the plain rules. This does not compile if they come to differ.
var _ = [1]int{}[columnar.Null-noNumber]

// parquetGroup decodes one row group, a batch at a time.
type parquetGroup struct {
	*decoder
	from *parquetFile
	// cursors and wholes are nil for a column that is not read.
	cursors [numColumns]*columnar.Cursor
	wholes  [numColumns][]int64
	texts   values
	// quick means that the rules can take rows of whole numbers from found.
	quick bool
	rules plainRules
	found [parquetBatchRows]numbers
}

// decodeGroup reads a row group, whose first row has the given number in the file.
func (p *parquetFile) decodeGroup(d *decoder, group int, number, rows int64) *lineError {
	g := &parquetGroup{decoder: d, from: p}
	broken := func(err error) *lineError { return &lineError{number, fileError{explainParquet(err)}} }
	for _, position := range p.wanted {
		cursor, err := p.Cursor(group, position)
		if err != nil {
			return broken(err)
		}
		defer cursor.Close()
		g.cursors[p.layout.columns[position]] = cursor
	}
	g.findPlainRules()
	for end, flushed := number+rows, number; number < end; {
		n, err := g.nextBatch(int(min(end-number, parquetBatchRows)))
		if err != nil {
			return broken(err)
		}
		if g.quick {
			g.transpose(n)
		}
		for row := g.takePlainRows(0, n); row < n; row = g.takePlainRows(row+1, n) {
			if stop := g.parseRow(row, number+int64(row)); stop != nil {
				return stop
			}
		}
		if number += int64(n); number-flushed >= parquetFlushRows {
			if flushed = number; !d.flush() {
				break
			}
		}
	}
	return nil
}

// nextBatch ends early where any column's page does.
func (g *parquetGroup) nextBatch(rows int) (_ int, err error) {
	for _, cursor := range g.cursors {
		if cursor != nil {
			ready, err := cursor.Ready()
			if err != nil {
				return 0, err
			}
			rows = min(rows, ready)
		}
	}
	for c, cursor := range g.cursors {
		if cursor != nil && err == nil {
			g.wholes[c], err = cursor.Take(rows)
		}
	}
	return rows, err
}

func (g *parquetGroup) findPlainRules() {
	l := g.layout
	if g.quick = g.whole == nil && !g.wantsAbout && l.bareNumbers() && l.clock.power >= 0; !g.quick {
		return
	}
	g.rules = newPlainRules(l.typesByCode(), int64(math.Pow10(l.clock.power)), g.opts)
	if cursor := g.cursors[colType]; cursor != nil && cursor.IsText() {
		// A word in the column's dictionary is looked up once, and then stands for its place among the types.
		g.rules.types = nil
		cursor.Number = func(word []byte) int64 {
			t, err := l.eventType(word)
			if err != nil {
				return columnar.Other
			}
			g.rules.types = append(g.rules.types, t)
			return int64(len(g.rules.types) - 1)
		}
	}
	for i := range g.found {
		g.found[i] = g.rules.blank
	}
}

// transpose turns the batch's columns into rows of numbers. A row with any other value gets no time, and
// so is left to [decoder.parse].
func (g *parquetGroup) transpose(rows int) {
	found := g.found[:rows]
	for s, c := range slotColumns {
		for i, n := range g.wholes[c] {
			if found[i][s] = n; n == columnar.Other {
				found[i][slotTime] = noNumber
			}
		}
	}
}

// takePlainRows takes the batch's rows from first on, and returns the first that is not plain.
func (g *parquetGroup) takePlainRows(first, rows int) int {
	if !g.quick {
		return first
	}
	before := g.counts.Rows
	taken := g.rules.take(g.found[first:rows], &g.batch)
	g.outside += int64(taken) - (g.counts.Rows - before)
	return first + taken
}

// parseRow spells a row's values as text, and has them read like any other format's.
func (g *parquetGroup) parseRow(row int, number int64) *lineError {
	var v values
	var err error
	for c, cursor := range g.cursors {
		if cursor == nil {
			continue
		}
		var exact bool
		g.texts[c], exact = cursor.AppendText(g.texts[c][:0], row)
		if v[c] = g.texts[c]; !exact && err == nil && column(c).inRow() && !isAfterTrace(column(c), v[c]) {
			err = v.explain(column(c), cell.ErrRounded)
		}
		if len(v[c]) > maxRowBytes && err == nil {
			err = fatalf("a value is longer than %d MiB, which is the limit", maxRowBytes>>20)
		}
	}
	if err == nil {
		err = g.parse(&v)
	}
	if err == nil {
		return nil
	}
	var text []byte
	for _, position := range g.from.wanted {
		text = fmt.Appendf(text, " %s=%.*s", g.from.Columns[position].Path, maxRejectBytes, g.texts[g.layout.columns[position]])
	}
	return g.refuse(number, text[min(1, len(text)):], err)
}

// isAfterTrace reports whether a rounded float is the one that stands for 2^63-1.
func isAfterTrace(c column, text []byte) bool {
	t, err := cell.Time(text)
	return c == colTime && err == nil && datatypes.Micros(t) == datatypes.AfterTrace
}
