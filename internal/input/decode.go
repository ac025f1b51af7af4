package input

import (
	"bytes"
	"errors"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
)

// decoder turns parts into rows. Each goroutine has its own, and keeps its buffers from part to part.
type decoder struct {
	opts   Options
	sink   Sink
	take   func(Batch)
	values []Value
	// wantsAbout fills about, which is parallel to the rows.
	wantsAbout bool
	// whole, if set, also gets each delivered row with all its cells, and may refuse it.
	whole func(v *values, r Row) error

	file   *reading
	layout *layout
	// plain and shapes are the fast paths. They are made when a layout first needs them.
	plain  *plainScanner
	shapes *jsonShapes
	json   jsonScanner
	cells  [][]byte

	batch
	about []Attributes
	findings
}

// findings is what a decoder has seen since its last flush, besides rows and counts.
type findings struct {
	rejects    []Reject
	outside    int64
	passedOver map[string]int64
	warnings   []string
	names      jobNamer
}

func newDecoder(o Options) *decoder {
	if o.Only == 0 {
		o.Only = ^Types(0)
	}
	d := &decoder{opts: o}
	d.empty()
	return d
}

// wants reports whether [decoder.parse] looks at a column.
func (d *decoder) wants(c column) bool {
	if c != colOther && len(d.opts.Columns) > 0 {
		return true
	}
	switch c {
	case colOther, colTaskName:
		return false
	case colPriority:
		return d.whole != nil || (d.opts.Attributes && d.opts.Table == Tasks)
	case colUser, colClass, colLogicalName:
		return d.whole != nil || d.wantsAbout
	default:
		return d.whole != nil || c.inRow() || c == colRemark
	}
}

// use readies the decoder for rows of the layout.
func (d *decoder) use(l *layout) {
	if d.layout != l {
		d.layout, d.plain, d.shapes, d.names = l, nil, nil, jobNamer{}
		d.json.reset(l)
	}
}

// run decodes a part of the file, and delivers its rows.
func (d *decoder) run(r *reading, p part) {
	d.file = r
	d.use(r.layout)
	if err := p(d); err != nil {
		r.fail(err)
		d.empty()
	} else {
		d.flush()
	}
}

// flush delivers the rows so far. A part with very many calls it itself, and stops if it returns false.
func (d *decoder) flush() bool {
	defer d.empty()
	if err := d.file.add(d.sums(), &d.findings); err != nil {
		d.file.fail(err)
		return false
	}
	if len(d.rows) > 0 {
		if d.take != nil {
			d.take(Batch{Rows: d.rows, Traits: d.layout.traits(), File: d.file.index, values: d.values, width: len(d.opts.Columns)})
		} else {
			d.sink(d.rows)
		}
	}
	return d.file.file.ctx.Err() == nil
}

// sums returns the counts since the last flush.
func (d *decoder) sums() Counts {
	c := d.counts
	c.Timed = c.Last != 0
	if !c.Timed {
		c.First = 0
	}
	return c
}

func (d *decoder) empty() {
	d.rows, d.about, d.counts = d.rows[:0], d.about[:0], Counts{First: datatypes.AfterTrace}
	d.rejects, d.warnings, d.names.fresh, d.outside = d.rejects[:0], d.warnings[:0], d.names.fresh[:0], 0
	clear(d.passedOver)
}

// plainRules returns the rules for the fast paths, or false if they cannot read the layout exactly.
func (d *decoder) plainRules() (plainRules, bool) {
	types := d.layout.typesByCode()
	if d.whole != nil || d.wantsAbout || len(d.opts.Columns) > 0 || len(types) == 0 {
		return plainRules{}, false
	}
	unit := int64(1)
	for range d.layout.clock.power {
		unit *= 10
	}
	return newPlainRules(types, unit, d.opts), true
}

// takePlain takes the rows at the start of data that a fast path can, and says how far they reach.
func (d *decoder) takePlain(s *plainScanner, data []byte) (length int, lines int64) {
	before := d.counts.Rows
	length, n := s.scan(data, &d.batch)
	d.outside += int64(n) - (d.counts.Rows - before)
	return length, int64(n)
}

// inRange reports whether a good row at time t counts, and notes it if not.
func (d *decoder) inRange(t datatypes.Micros) bool {
	if t < d.opts.From || (d.opts.To != 0 && t >= d.opts.To) {
		d.outside++
		return false
	}
	return true
}

// count takes a good row of a job that lies in the range.
func (d *decoder) count(r Row) {
	d.counts.Rows++
	if r.Time.InTrace() {
		d.counts.First, d.counts.Last = min(d.counts.First, r.Time), max(d.counts.Last, r.Time)
	}
	if r.Type == datatypes.Submit {
		d.counts.Submits++
	}
	if d.opts.Only.has(r.Type) {
		d.rows = append(d.rows, r)
	}
}

// passOver takes a good row that is no event, such as a job's step. time is the text of its time.
func (d *decoder) passOver(what string, time []byte) {
	if t, _, err := d.layout.clock.read(time); err == nil && !d.inRange(t) {
		return
	}
	if d.passedOver == nil {
		d.passedOver = map[string]int64{}
	}
	d.passedOver[what]++
}

func (d *decoder) warn(warning string) {
	if !slices.Contains(d.warnings, warning) {
		d.warnings = append(d.warnings, warning)
	}
}

// roundedWarning is needed since awk, which rounds, and R, which does not, spell a short number alike.
const roundedWarning = "some rejected numbers have lost digits, so others such as 1e+09, which were read as exact, may have too"

// refuse takes a bad row, and returns an error if the reading must stop there.
func (d *decoder) refuse(line int64, text []byte, cause error) *lineError {
	if _, fatal := errors.AsType[fatalError](cause); fatal || !d.opts.KeepGoing {
		return &lineError{line, cause}
	}
	if errors.Is(cause, cell.ErrRounded) && bytes.Contains(text, []byte("e+")) {
		d.warn(roundedWarning)
	}
	d.rejects = append(d.rejects, newReject(line, text, cause))
	return nil
}
