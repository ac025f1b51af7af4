package rows

import (
	"bytes"
	"errors"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/sdk/fault"
)

var typeNameWarning = fault.Messagef("the column `event` disagrees with the codes in instance_events_type; the codes were used")

// cell returns the text of a role, trimmed.
func (b *Builder) cell(r spec.Role, cells [][]byte) []byte {
	return trim(b.Layout.Roles[r].Of(cells))
}

// trim drops the spaces around text that is no name, and the byte order mark of a file that was joined.
func trim(text []byte) []byte {
	if n := len(text); n > 0 && (!isVisible(text[0]) || !isVisible(text[n-1])) {
		return trimSlowly(text)
	}
	return text
}

// isVisible reports whether c is ASCII, and no space.
func isVisible(c byte) bool { return c-'!' <= '~'-'!' }

func trimSlowly(text []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))) }

func (b *Builder) explain(r spec.Role, cells [][]byte, cause error) error {
	return cell.Explain(r.String(), string(b.cell(r, cells)), cause)
}

// Add checks a row in any spelling, and takes it if it is good. Every format's rows come this way, but for
// those that a [Scanner], a [GridScanner] or [Vectors] takes.
func (b *Builder) Add(cells [][]byte) error {
	if rule := b.Layout.Rule; rule != nil {
		return rule(cells, ruleOutput{b})
	}
	return b.add(cells)
}

func (b *Builder) add(cells [][]byte) error {
	l := b.Layout
	r := Row{Task: NoTask}
	var ambiguous, alloc bool
	var err, typeErr error
	b.remember()
	r.Type, typeErr = b.recent.eventType(l.Roles[spec.Type].Of(cells))
	r.Time, ambiguous, err = b.recent.time(l.Roles[spec.Time].Of(cells))
	if err != nil {
		return b.lacks(spec.Time, cells, r.Type, err)
	}
	r.Job, err = b.job(cells)
	if err != nil {
		return b.lacks(spec.Job, cells, r.Type, err)
	}
	if typeErr != nil {
		return b.explain(spec.Type, cells, typeErr)
	}
	if kind := l.Roles[spec.CollectionType].Of(cells); len(kind) > 0 {
		alloc, err = columns.IsAllocSet(trim(kind))
		if err != nil {
			return b.explain(spec.CollectionType, cells, err)
		}
	}
	if !alloc {
		r.Task, err = b.task(cells, r.Type)
		if err != nil && r.Type != datatypes.Other && !b.failsTest(cells) {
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
	if l.Has(spec.TypeName) {
		if t, ok := datatypes.EventTypeNamed(string(b.cell(spec.TypeName, cells))); ok && t != r.Type {
			b.Warn(typeNameWarning)
		}
	}
	if b.Only.Has(r.Type) {
		return b.deliver(r, l.Roles[spec.Job].Of(cells), cells)
	}
	b.count(r.Time, r.Type)
	return nil
}

// errOtherRow is about a row whose type counts for nothing, and which has text in place of its time or its
// job. [Builder.Refuse] takes it for good, but first a format may find that it is a header.
var errOtherRow = errors.New("the row is of no type that counts")

// lacks returns the error for a row whose time or job cannot be read. A row of the type Other needs neither.
func (b *Builder) lacks(r spec.Role, cells [][]byte, t datatypes.EventType, cause error) error {
	switch {
	case t == datatypes.Other && cell.Absent(b.cell(r, cells)):
		b.Rows++
		return nil
	case t == datatypes.Other:
		return errOtherRow
	case r == spec.Job && b.Layout.Named:
		return cause
	}
	return b.explain(r, cells, cause)
}

// deliver takes a good row whose type is wanted. job is the cell of its job.
func (b *Builder) deliver(r Row, job []byte, cells [][]byte) error {
	id, index := r.Job, 0
	if len(b.Layout.Values) > 0 {
		index = len(b.rows)
		if err := b.addValues(r.Type, cells); err != nil {
			return err
		}
	}
	if b.Layout.Named {
		id = b.jobNamed(job)
	}
	// Copying a row whose fields have just been set would stall the processor.
	b.rows = append(b.rows, Row{})
	row := &b.rows[len(b.rows)-1]
	row.Time, row.Job, row.Task, row.Type, row.Index = r.Time, id, r.Task, r.Type, int32(index)
	b.count(r.Time, r.Type)
	return nil
}

func (b *Builder) count(time datatypes.Micros, t datatypes.EventType) {
	b.Rows++
	b.Submits += oneIf(t == datatypes.Submit)
	if time != datatypes.AfterTrace && (time != datatypes.BeforeTrace || !b.Layout.Trace) {
		b.addTimes(time, time)
	}
}

// job only checks a name. Its ID is worked out once the row is known to be wanted.
func (b *Builder) job(cells [][]byte) (datatypes.JobID, error) {
	l := b.Layout
	if l.Named {
		name := l.Roles[spec.Job].Of(cells)
		if isPlainName(name) {
			return 0, nil
		}
		return 0, checkName("job", name)
	}
	text := b.cell(spec.Job, cells)
	id, err := cell.Whole(text)
	if err == nil {
		return datatypes.JobID(id), nil
	}
	if errors.Is(err, cell.ErrNotWhole) && !l.BatchLog && !cell.Absent(text) && !cell.IsNumber(text) {
		err = errJobHasName[l.Flags.Table]
	}
	return 0, err
}

var errJobHasName = [...]error{
	spec.Tasks: fault.Errorf("%w; if jobs have names, give the column as job_name in {task_columns}", cell.ErrNotWhole),
	spec.Jobs:  fault.Errorf("%w; if jobs have names, give the column as job_name in {job_columns}", cell.ErrNotWhole),
}

func (b *Builder) task(cells [][]byte, t datatypes.EventType) (int64, error) {
	l, f := b.Layout, b.Layout.Flags
	text := b.taskName
	if text == nil {
		text = l.Roles[spec.Task].Of(cells)
	}
	if !l.NamedTasks {
		text = trim(text)
	}
	needed := f.NeedTask && f.Table == spec.Tasks && (t == datatypes.Submit || !l.Custom)
	switch absent := len(text) == 0 || (!l.NamedTasks && cell.Absent(text)); {
	case absent && !needed:
		return NoTask, nil
	case f.Table == spec.Jobs:
		return 0, errors.New("the row has a task index, so it is not a job event")
	case l.NamedTasks && isPlainName(text):
		return b.taskNamed(text, t), nil
	case l.NamedTasks:
		return b.taskNamed(text, t), checkName("task", text)
	}
	n, err := cell.Whole(text)
	switch {
	case err == nil:
		return n, nil
	case l.Custom && !f.Maps(spec.Task) && !errors.Is(err, cell.ErrRounded) && !cell.Absent(text):
		return b.taskNamed(text, t), nil // Nobody said that this log's tasks are numbers.
	}
	return 0, b.explain(spec.Task, cells, err)
}
