package datatypes

import (
	"errors"
	"fmt"
	"strconv"

	"example.com/jobstages/internal/cell"
)

// ParseTaskEvent reads the 13 columns of task_events, in the order of the 2011 trace. The event type
// is a name, or a code of that year.
func ParseTaskEvent(columns []string) (TaskEvent, error) {
	if len(columns) != 13 {
		return TaskEvent{}, fmt.Errorf("the row has %d columns, not 13", len(columns))
	}
	r := rowParser{rest: columns}
	e := TaskEvent{
		Time:              Micros(required(&r, "time", cell.Time[string])),
		MissingInfo:       optional(&r, "missing info", cell.Signed),
		Job:               JobID(required(&r, "job ID", cell.Whole[string])),
		TaskIndex:         required(&r, "task index", cell.Whole[string]),
		Machine:           optional(&r, "machine ID", cell.Signed),
		Type:              required(&r, "event type", parseEventType),
		User:              r.next(),
		SchedulingClass:   optional(&r, "scheduling class", cell.Signed),
		Priority:          optional(&r, "priority", cell.Signed),
		CPURequest:        optional(&r, "CPU request", cell.Float),
		MemoryRequest:     optional(&r, "memory request", cell.Float),
		DiskRequest:       optional(&r, "disk space request", cell.Float),
		DifferentMachines: optional(&r, "different machines restriction", parseFlag),
	}
	if r.err != nil {
		return TaskEvent{}, r.err
	}
	return e, nil
}

// ParseJobEvent reads the 8 columns of job_events, in the order of the 2011 trace. The event type is
// a name, or a code of that year.
func ParseJobEvent(columns []string) (JobEvent, error) {
	if len(columns) != 8 {
		return JobEvent{}, fmt.Errorf("the row has %d columns, not 8", len(columns))
	}
	r := rowParser{rest: columns}
	e := JobEvent{
		Time:            Micros(required(&r, "time", cell.Time[string])),
		MissingInfo:     optional(&r, "missing info", cell.Signed),
		Job:             JobID(required(&r, "job ID", cell.Whole[string])),
		Type:            required(&r, "event type", parseEventType),
		User:            r.next(),
		SchedulingClass: optional(&r, "scheduling class", cell.Signed),
		Name:            r.next(),
		LogicalName:     r.next(),
	}
	if r.err != nil {
		return JobEvent{}, r.err
	}
	return e, nil
}

// rowParser hands out a row's columns from the left, and keeps the first error.
type rowParser struct {
	rest []string
	err  error
}

func (r *rowParser) next() string {
	text := r.rest[0]
	r.rest = r.rest[1:]
	return text
}

func required[T int64 | float64 | bool | EventType](r *rowParser, column string, parse func(string) (T, error)) T {
	text := r.next()
	value, err := parse(text)
	if err != nil && r.err == nil {
		r.err = cell.Explain(column, text, err)
	}
	return value
}

func optional[T int64 | float64 | bool](r *rowParser, column string, parse func(string) (T, error)) Optional[T] {
	if cell.Absent(r.rest[0]) {
		r.next()
		return Optional[T]{}
	}
	return Optional[T]{Value: required(r, column, parse), Present: true}
}

func parseEventType(text string) (EventType, error) {
	if code, err := cell.Whole(text); err == nil {
		if t, ok := Trace2011.EventType(code); ok {
			return t, nil
		}
	} else if t, ok := EventTypeNamed(text); ok {
		return t, nil
	}
	return 0, errors.New("is neither a code from 0 to 8 nor a type's name")
}

func parseFlag(text string) (bool, error) {
	if n, err := cell.Whole(text); err == nil && n <= 1 {
		return n == 1, nil
	}
	if flag, err := strconv.ParseBool(text); err == nil {
		return flag, nil
	}
	return false, errors.New("is neither 0 nor 1")
}
