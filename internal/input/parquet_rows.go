package input

import (
	"fmt"
	"math"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columnar"
)

const (
	// parquetBatchRows keeps a batch in the processor's nearest cache.
	parquetBatchRows = 512
	parquetFlushRows = 8192
)

// A null is an empty cell to the plain rules. This does not compile if they come to differ.
var _ = [1]int{}[columnar.Null-noNumber]

// parquetGroup decodes one row group, a batch at a time.
type parquetGroup struct {
	*decoder
	from *parquetFile
	// cursors and batches are empty for a column that is not read.
	cursors [numColumns]*columnar.Cursor
	batches [numColumns]columnar.Batch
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
		if stop := g.takeBatch(n, number); stop != nil {
			return stop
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
			g.batches[c], err = cursor.Take(rows)
		}
	}
	return rows, err
}

// takeBatch goes the quickest way that is exact: the whole batch at once, runs of plain rows, or row by row.
func (g *parquetGroup) takeBatch(rows int, number int64) *lineError {
	if g.quick && g.takeUniform() {
		return nil
	} else if g.quick {
		g.transpose(rows)
	}
	for row := g.takePlainRows(0, rows); row < rows; row = g.takePlainRows(row+1, rows) {
		if stop := g.parseRow(row, number+int64(row)); stop != nil {
			return stop
		}
	}
	return nil
}

func (g *parquetGroup) findPlainRules() {
	l := g.layout
	if g.quick = g.whole == nil && !g.wantsAbout && len(g.opts.Columns) == 0 && l.bareNumbers() && l.clock.power >= 0; !g.quick {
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

// takeUniform takes a batch whose bounds alone show that each row is plain, a job's, and within the range
// of times. It then looks only at the rows that are delivered.
func (g *parquetGroup) takeUniform() bool {
	r, b := &g.rules, &g.batches
	times, jobs, codes, tasks := b[colTime], b[colJob], b[colType], b[colTask]
	if tasks.Values == nil {
		tasks.Low, tasks.High = NoTask, NoTask
	}
	if codes.Values == nil || codes.Low < 0 || codes.High >= int64(len(r.types)) || slices.Contains(r.types[codes.Low:codes.High+1], noType) ||
		jobs.Low < 0 || tasks.Low < r.leastTask || tasks.High > r.mostTask ||
		b[colCollectionType].Low < 0 || b[colCollectionType].High > 0 || r.priorities {
		return false
	}
	first, last := times.Low, times.High
	if !times.Tight {
		first, last = slices.Min(times.Values), slices.Max(times.Values)
	}
	if first <= 0 || last > r.longest || first*r.unit < r.from || last*r.unit-r.from >= r.span {
		return false
	}
	var chosen [parquetBatchRows]uint16
	var count, submits int64
	for i, code := range codes.Values {
		t := r.types[code]
		chosen[count%parquetBatchRows] = uint16(i)
		count += oneIf(r.only.has(t))
		submits += oneIf(t == datatypes.Submit)
	}
	rows := g.rows
	for _, i := range chosen[:count] {
		row := Row{Time: datatypes.Micros(times.Values[i] * r.unit), Job: datatypes.JobID(jobs.Values[i]), Task: NoTask, Type: r.types[codes.Values[i]]}
		if tasks.Values != nil {
			row.Task = tasks.Values[i]
		}
		rows = append(rows, row)
	}
	g.rows = rows
	g.counts.Rows += int64(len(codes.Values))
	g.counts.Submits += submits
	g.counts.First, g.counts.Last = min(g.counts.First, datatypes.Micros(first*r.unit)), max(g.counts.Last, datatypes.Micros(last*r.unit))
	return true
}

// transpose turns the batch's columns into rows of numbers. A row with any other value gets no time, and
// so is left to [decoder.parse].
func (g *parquetGroup) transpose(rows int) {
	found := g.found[:rows]
	for s, c := range slotColumns {
		for i, n := range g.batches[c].Values {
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
