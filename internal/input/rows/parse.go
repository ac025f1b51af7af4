package rows

import (
	"bytes"
	"errors"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/sdk/fault"
)

var typeNameWarning = fault.Messagef("the column `event` disagrees with the codes in instance_events_type; the codes were used")

// cell returns the text of a role, trimmed.
func (b *Builder) cell(r columns.Role, cells [][]byte) []byte {
	return trim(b.Layout.Roles[r].Of(cells))
}

func trim(text []byte) []byte {
	if n := len(text); n > 0 && (text[0]-'!' > '~'-'!' || text[n-1]-'!' > '~'-'!') {
		return bytes.TrimSpace(text)
	}
	return text
}

func (b *Builder) explain(r columns.Role, cells [][]byte, cause error) error {
	return cell.Explain(r.String(), string(b.cell(r, cells)), cause)
}

// Add checks a row in any spelling, and takes it if it is good. Every format's rows come this way, but for
// those that a [Scanner] takes.
func (b *Builder) Add(cells [][]byte) error {
	if rule := b.Layout.Rule; rule != nil {
		return rule(cells, ruleOutput{b})
	}
	return b.add(cells)
}

func (b *Builder) add(cells [][]byte) error {
	l := b.Layout
	time, ambiguous, err := l.Time(b.cell(columns.Time, cells))
	if err != nil {
		return b.explain(columns.Time, cells, err)
	}
	r := Row{Time: time, Task: NoTask}
	if r.Job, err = b.job(cells); err != nil {
		return err
	}
	if r.Type, err = l.Type(b.cell(columns.Type, cells)); err != nil {
		return b.explain(columns.Type, cells, err)
	}
	alloc, err := columns.IsAllocSet(b.cell(columns.CollectionType, cells))
	if err != nil {
		return b.explain(columns.CollectionType, cells, err)
	}
	if !alloc {
		r.Task, err = b.task(cells, r.Type)
		if err != nil && !b.failsTest(cells) {
			return err
		} else if err != nil {
			r.Task = NoTask
		}
	}
	switch {
	case !b.inRange(r.Time):
		return nil
	case alloc:
		b.Rows++
		b.AllocRows++
		return nil
	case ambiguous:
		b.Warn(l.Clock.AmbiguityWarning())
	}
	if l.Has(columns.TypeName) {
		if t, ok := datatypes.EventTypeNamed(string(b.cell(columns.TypeName, cells))); ok && t != r.Type {
			b.Warn(typeNameWarning)
		}
	}
	return b.take(r, cells)
}

// take counts a good row of a job, and delivers it if its type is wanted.
func (b *Builder) take(r Row, cells [][]byte) error {
	l := b.Layout
	if b.Only.Has(r.Type) {
		if len(l.Values) > 0 {
			r.Index = int32(len(b.rows))
			if err := b.addValues(r.Type, cells); err != nil {
				return err
			}
		}
		if l.Named {
			r.Job = b.jobNamed(l.Roles[columns.Job].Of(cells))
		}
		b.rows = append(b.rows, r)
	}
	b.Rows++
	if r.Type == datatypes.Submit {
		b.Submits++
	}
	if r.Time != datatypes.AfterTrace && (r.Time != datatypes.BeforeTrace || !l.Trace) {
		b.addTimes(r.Time, r.Time)
	}
	return nil
}

// job only checks a name. Its ID is worked out once the row is known to be wanted.
func (b *Builder) job(cells [][]byte) (datatypes.JobID, error) {
	l := b.Layout
	if l.Named {
		return 0, checkName("job", l.Roles[columns.Job].Of(cells))
	}
	text := b.cell(columns.Job, cells)
	id, err := cell.Whole(text)
	if err == nil {
		return datatypes.JobID(id), nil
	}
	if errors.Is(err, cell.ErrNotWhole) && !l.BatchLog && !cell.Absent(text) && !cell.IsNumber(text) {
		err = errJobHasName[l.Flags.Table]
	}
	return 0, b.explain(columns.Job, cells, err)
}

var errJobHasName = [...]error{
	columns.Tasks: fault.Errorf("%w; if jobs have names, give the column as job_name in {task_columns}", cell.ErrNotWhole),
	columns.Jobs:  fault.Errorf("%w; if jobs have names, give the column as job_name in {job_columns}", cell.ErrNotWhole),
}

func (b *Builder) task(cells [][]byte, t datatypes.EventType) (int64, error) {
	l, f := b.Layout, b.Layout.Flags
	text := b.taskName
	if text == nil {
		text = l.Roles[columns.Task].Of(cells)
	}
	if !l.NamedTasks {
		text = trim(text)
	}
	needed := f.NeedTask && f.Table == columns.Tasks && (t == datatypes.Submit || !l.Custom)
	switch absent := len(text) == 0 || (!l.NamedTasks && cell.Absent(text)); {
	case absent && !needed:
		return NoTask, nil
	case f.Table == columns.Jobs:
		return 0, errors.New("the row has a task index, so it is not a job event")
	case l.NamedTasks && l.BatchLog:
		return batchTaskNamed(text), checkName("task", text)
	case l.NamedTasks:
		return TaskNamed(text), checkName("task", text)
	}
	n, err := cell.Whole(text)
	switch {
	case err == nil:
		return n, nil
	case l.Custom && !f.Maps(columns.Task) && !errors.Is(err, cell.ErrRounded) && !cell.Absent(text):
		return TaskNamed(text), nil // Nobody said that this log's tasks are numbers.
	}
	return 0, b.explain(columns.Task, cells, err)
}
