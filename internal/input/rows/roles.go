package rows

import (
	"cmp"
	"errors"
	"math/bits"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// This file reads one cell of each role, in any spelling.

// Number returns what stands for a role's cell in a [Vector]: a time in microseconds, a job's ID, a
// [datatypes.EventType], a task's index or a collection type. It may be [NoNumber] or [Odd].
func (b *Builder) Number(r spec.Role, text []byte) (n int64) {
	var err error
	switch r {
	case spec.Time:
		t, ambiguous, err := b.times.read(text)
		if err != nil || ambiguous || t < 0 {
			return Odd
		}
		return int64(t)
	case spec.Job:
		if len(text) == 0 {
			return Odd
		}
		var id datatypes.JobID
		id, err = b.job(text)
		n = int64(id)
	case spec.Type:
		var t datatypes.EventType
		t, err = b.eventType(text)
		n = int64(t)
	case spec.Task:
		anyWantedType := datatypes.EventType(bits.TrailingZeros32(uint32(cmp.Or(b.flags.Only, 1))))
		n, err = b.task(text, anyWantedType)
	default:
		n, err = collectionType(text)
	}
	if err != nil {
		return Odd
	}
	return n
}

func (b *Builder) eventType(text []byte) (datatypes.EventType, error) {
	const longestRemembered = 100
	if t, known := b.types.get(text); known {
		return datatypes.EventType(t), nil
	}
	t, err := b.Layout.Type(cell.Trim(text))
	if err == nil && len(text) <= longestRemembered {
		b.types.put(string(text), int64(t))
	}
	return t, err
}

func (b *Builder) job(text []byte) (datatypes.JobID, error) {
	l := b.Layout
	if l.Named {
		return b.jobNamed(text)
	}
	text = cell.Trim(text)
	id, err := b.whole(spec.Job, text)
	if errors.Is(err, cell.ErrNotWhole) && !l.BatchLog && !cell.Absent(text) && !cell.IsNumber(text) {
		err = errJobHasName[l.Flags.Table]
	}
	return datatypes.JobID(id), err
}

var errJobHasName = [...]error{
	spec.Tasks: fault.Errorf("%w; if jobs have names, give the column as job_name in {task_columns}", cell.ErrNotWhole),
	spec.Jobs:  fault.Errorf("%w; if jobs have names, give the column as job_name in {job_columns}", cell.ErrNotWhole),
}

// task reads that of an event of the type t. With an error, it returns [NoTask].
func (b *Builder) task(text []byte, t datatypes.EventType) (int64, error) {
	l, f := b.Layout, b.flags
	if !l.NamedTasks {
		text = cell.Trim(text)
	}
	needed := f.NeedTask && f.Table == spec.Tasks && (t == datatypes.Submit || !l.Custom)
	switch absent := len(text) == 0 || (!l.NamedTasks && cell.Absent(text)); {
	case absent && !needed:
		return NoTask, nil
	case f.Table == spec.Jobs:
		return NoTask, errors.New("the row has a task index, so it is not a job event")
	case l.NamedTasks:
		if err := checkName("task", text); err != nil {
			return NoTask, err
		}
		return b.taskNamed(text, t), nil
	}
	n, err := b.whole(spec.Task, text)
	switch {
	case err == nil:
		return n, nil
	case l.Custom && !f.Maps(spec.Task) && !errors.Is(err, cell.ErrRounded) && !cell.Absent(text):
		return b.taskNamed(text, t), nil // Nobody said that this log's tasks are numbers.
	}
	return NoTask, cell.Explain(spec.Task.String(), string(text), err)
}

func collectionType(text []byte) (int64, error) {
	if len(text) == 0 {
		return NoNumber, nil
	}
	isAllocSet, err := columns.IsAllocSet(cell.Trim(text))
	if isAllocSet {
		return allocSet, nil
	}
	return 0, err
}
