package input

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/store"
)

// ReadTaskEvents hands over each row with all its columns, in the file's order and never twice at once.
// jobName is empty unless jobs have names. In a log with no tasks, TaskIndex is 0.
func ReadTaskEvents(ctx context.Context, f store.File, o Options, take func(e datatypes.TaskEvent, jobName string)) error {
	o.Table = Tasks
	return readWhole(ctx, f, o, func(columns []string, r Row, jobName string) error {
		e, err := datatypes.ParseTaskEvent(columns)
		if e.Type = r.Type; err == nil {
			take(e, jobName)
		}
		return err
	})
}

// ReadJobEvents is [ReadTaskEvents] for the job table. Where jobs have names, the event's Name holds it too.
func ReadJobEvents(ctx context.Context, f store.File, o Options, take func(e datatypes.JobEvent, jobName string)) error {
	o.Table = Jobs
	return readWhole(ctx, f, o, func(columns []string, r Row, jobName string) error {
		e, err := datatypes.ParseJobEvent(columns)
		if e.Type = r.Type; err == nil {
			take(e, jobName)
		}
		return err
	})
}

// readWhole gives take the columns of the 2011 trace, with "" for one that the file lacks. The type is in
// the row. An error from take makes the row a bad one.
func readWhole(ctx context.Context, f store.File, o Options, take func(columns []string, r Row, jobName string) error) error {
	o.NeedTask = o.Layout.TaskColumns == ""
	d := newDecoder(o)
	d.sink = func([]Row) {}
	d.whole = func(v *values, r Row) error {
		var jobName string
		if d.layout.Named {
			jobName, v[colName] = string(v[colJob]), v[colJob]
		}
		if err := d.layout.asPublished(v, r); err != nil {
			return err
		}
		columns := make([]string, len(published[o.Table]))
		for i, c := range published[o.Table] {
			columns[i] = string(v[c])
		}
		return take(columns, r, jobName)
	}
	_, err := readAll(ctx, []store.File{f}, []*decoder{d})
	return err
}

// asPublished rewrites a row's values as the 2011 trace would have them.
func (l *layout) asPublished(v *values, r Row) error {
	digits := func(n int64) []byte { return strconv.AppendInt(nil, n, 10) }
	v[colTime], v[colJob], v[colTask], v[colType] = digits(int64(r.Time)), digits(int64(r.Job)), digits(max(r.Task, 0)), digits(0)
	if l.ownLog {
		// Another log's machine_id or priority need not be a number, and then is not the trace's.
		for _, c := range []column{colMissing, colMachine, colClass, colPriority} {
			if _, err := cell.Signed(v[c]); err != nil {
				v[c] = nil
			}
		}
		for _, c := range []column{colCPU, colMemory, colDisk} {
			if !isNumber(v[c]) {
				v[c] = nil
			}
		}
	}
	if len(v[colResources]) > 0 && l.delimiter == 0 {
		var request struct{ CPUs, Memory json.Number }
		if err := json.Unmarshal(v[colResources], &request); err != nil && !l.ownLog {
			return errors.New("the resource request is not an object of numbers")
		}
		v[colCPU], v[colMemory] = []byte(request.CPUs), []byte(request.Memory)
	}
	return nil
}
