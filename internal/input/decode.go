package input

import (
	"errors"
	"fmt"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
)

// values holds the text of a row's cells by what they mean.
type values [numColumns][]byte

// decoder turns chunks into rows. Each goroutine has its own, and keeps its buffers from chunk to chunk.
type decoder struct {
	opts Options
	// whole, if set, also gets each good row's cells, and may refuse them.
	whole func(v *values, t datatypes.EventType) error

	layout  *layout
	plain   plainScanner
	json    jsonScanner
	shapes  jsonShapes
	cells   [][]byte
	rows    []Row
	counts  Counts
	rejects []Reject
}

func newDecoder(o Options) *decoder {
	if o.Only == 0 {
		o.Only = ^Types(0)
	}
	return &decoder{opts: o}
}

// decode leaves the chunk's outcome in d.rows, d.counts and d.rejects.
func (d *decoder) decode(c *chunk, l *layout) *lineError {
	if d.layout != l {
		d.layout, d.plain = l, newPlainScanner(l, d.opts.Only)
		d.json.reset(l)
		d.shapes = jsonShapes{}
	}
	d.rows, d.rejects, d.counts = d.rows[:0], d.rejects[:0], Counts{First: datatypes.AfterTrace}
	var err *lineError
	if l.delimiter == 0 {
		err = d.decodeJSON(c)
	} else {
		err = d.decodeDelimited(c)
	}
	if d.counts.Last == 0 {
		d.counts.First = 0
	}
	return err
}

// accept takes a good row of a job.
func (d *decoder) accept(r Row) {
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

// refuse takes a bad row, and returns an error if the reading must stop there.
func (d *decoder) refuse(line int64, text []byte, cause error) *lineError {
	if _, fatal := errors.AsType[fatalError](cause); fatal || !d.opts.KeepGoing {
		return &lineError{line, cause}
	}
	kept := strings.TrimSuffix(string(text[:min(len(text), maxRejectBytes)]), "\r")
	if len(text) > maxRejectBytes {
		kept += "..."
	}
	d.rejects = append(d.rejects, Reject{Line: line, Reason: cause.Error(), Text: strings.ToValidUTF8(kept, "\uFFFD")})
	return nil
}

// parse checks a row in any spelling, and accepts it if it is good.
func (d *decoder) parse(v *values) error {
	explain := func(c column, err error) error { return cell.Explain(columnTitles[c], string(v[c]), err) }
	time, err := cell.Time(v[colTime])
	if err != nil {
		return explain(colTime, err)
	}
	job, err := cell.Whole(v[colJob])
	if err != nil {
		return explain(colJob, err)
	}
	r := Row{Time: datatypes.Micros(time), Job: datatypes.JobID(job), Task: NoTask}
	if r.Type, err = eventType(v[colType], d.layout.year); err != nil {
		return explain(colType, err)
	}
	alloc, err := isAllocSet(v[colCollectionType])
	if err != nil {
		return explain(colCollectionType, err)
	}
	if alloc {
		d.counts.Rows++
		d.counts.AllocRows++
		return nil
	}
	if !cell.Absent(v[colTask]) || (d.opts.NeedTask && d.opts.Table == Tasks) {
		if d.opts.Table == Jobs {
			return errors.New("the row has a task index, so it is not a job event")
		}
		if r.Task, err = cell.Whole(v[colTask]); err != nil {
			return explain(colTask, err)
		}
	}
	if d.whole != nil {
		copied := *v // Passing v itself would move every row's values to the heap.
		if err := d.whole(&copied, r.Type); err != nil {
			return err
		}
	}
	d.accept(r)
	return nil
}

var errEitherYear = fatalf("means different things in the 2011 and the 2019 trace, and the columns could be of either; " +
	"pass --trace_year 2011 or --trace_year 2019")

func eventType(text []byte, year datatypes.Year) (datatypes.EventType, error) {
	code, err := cell.Whole(text)
	if err == nil && year == 0 {
		return 0, errEitherYear
	}
	if err == nil {
		if t, ok := year.EventType(code); ok {
			return t, nil
		}
		return 0, fmt.Errorf("is not a code of the %d trace", year)
	}
	if t, ok := datatypes.EventTypeNamed(string(text)); ok {
		return t, nil
	}
	return 0, errNoType
}

var errNoType = errors.New("is neither a code nor the name of a type")

func isAllocSet(text []byte) (bool, error) {
	if cell.Absent(text) {
		return false, nil
	}
	if code, err := cell.Whole(text); err == nil && code <= 1 {
		return code == 1, nil
	}
	if name := cell.Name(string(text)); name == "job" || name == "allocset" {
		return name == "allocset", nil
	}
	return false, errors.New("is neither 0 (a job) nor 1 (an alloc set)")
}
