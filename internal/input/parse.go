package input

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
)

// values holds the text of a row's cells by what they mean.
type values [numColumns][]byte

func (v *values) explain(c column, cause error) error {
	return cell.Explain(columnTitles[c], string(v[c]), cause)
}

const remarkWarning = "the column `event` disagrees with the codes in instance_events_type; the codes were used"

// parse checks a row in any spelling, and takes it if it is good. Every format's rows come this way,
// but for those that a fast path takes.
func (d *decoder) parse(v *values) error {
	l := d.layout
	l.complete(v)
	r := Row{Task: NoTask}
	var ambiguous bool
	var err error
	if r.Time, ambiguous, err = l.clock.read(v[colTime]); err != nil {
		return v.explain(colTime, err)
	}
	if r.Job, err = l.job(v); err != nil {
		return err
	}
	if r.Type, err = l.eventType(v[colType]); err != nil {
		return v.explain(colType, err)
	}
	alloc, err := isAllocSet(v[colCollectionType])
	if err != nil {
		return v.explain(colCollectionType, err)
	}
	var about Attributes
	if !alloc {
		if r.Task, err = d.task(v, r.Type); err != nil {
			return err
		}
		if r.Priority, about, err = d.attributes(v, r.Type); err != nil {
			return err
		}
	}
	switch {
	case !d.inRange(r.Time):
		return nil
	case alloc:
		d.counts.Rows++
		d.counts.AllocRows++
		return nil
	case ambiguous:
		d.warn(l.clock.ambiguityWarning())
	}
	if len(v[colRemark]) > 0 {
		if t, ok := datatypes.EventTypeNamed(string(v[colRemark])); ok && t != r.Type {
			d.warn(remarkWarning)
		}
	}
	return d.deliver(v, r, about)
}

func (d *decoder) deliver(v *values, r Row, about Attributes) error {
	if d.opts.Only.has(r.Type) {
		if d.layout.Named {
			r.Job = d.names.id(v[colJob])
		}
		if d.whole != nil {
			copied := *v // Passing v itself would move every row's values to the heap.
			if err := d.whole(&copied, r); err != nil {
				return err
			}
		}
		if err := d.readValues(v, &r); err != nil {
			return err
		}
		if d.wantsAbout {
			d.about = append(d.about, about)
		}
	}
	d.count(r)
	return nil
}

// job only checks a name. Its ID is worked out once the row is known to be wanted.
func (l *layout) job(v *values) (datatypes.JobID, error) {
	if l.Named {
		return 0, checkName("job", v[colJob])
	}
	id, err := cell.Whole(v[colJob])
	if errors.Is(err, cell.ErrNotWhole) && !l.BatchLog && !cell.Absent(v[colJob]) && !isNumber(v[colJob]) {
		err = fmt.Errorf("%w; if jobs have names, give the column as job_name in %s", err, l.told.table.columnsSetting())
	}
	if err != nil {
		return 0, v.explain(colJob, err)
	}
	return datatypes.JobID(id), nil
}

func (l *layout) eventType(text []byte) (datatypes.EventType, error) {
	switch {
	case l.allSubmits:
		return datatypes.Submit, nil
	case l.types != nil:
		return l.types.find(text)
	}
	return eventType(text, l.year)
}

func (d *decoder) task(v *values, t datatypes.EventType) (int64, error) {
	l, text := d.layout, v[colTask]
	needed := d.opts.NeedTask && d.opts.Table == Tasks && (t == datatypes.Submit || !l.ownLog)
	switch absent := len(text) == 0 || (!l.namedTasks && cell.Absent(text)); {
	case absent && !needed:
		return NoTask, nil
	case d.opts.Table == Jobs:
		return 0, errors.New("the row has a task index, so it is not a job event")
	case l.namedTasks:
		return taskNamed(text), checkName("task", text)
	}
	n, err := cell.Whole(text)
	switch {
	case err == nil:
		return n, nil
	case l.ownLog && !l.BatchLog && !l.told.tells(colTask) && !errors.Is(err, cell.ErrRounded) && !cell.Absent(text):
		return taskNamed(text), nil // Nobody said that this log's tasks are numbers.
	}
	return 0, v.explain(colTask, err)
}

// attributes reads only what was asked for, so that nothing else can make a row bad.
func (d *decoder) attributes(v *values, t datatypes.EventType) (priority int32, about Attributes, err error) {
	if d.opts.Attributes {
		priority = NoPriority
	}
	if text := v[colPriority]; d.opts.Attributes && d.opts.Table == Tasks && t == datatypes.Submit && !cell.Absent(text) {
		n, err := cell.Signed(text)
		if err == nil && (n <= NoPriority || n > math.MaxInt32) {
			err = errors.New("does not fit in 32 bits")
		}
		if err != nil {
			return 0, about, cell.Explain("priority", string(text), err)
		}
		priority = int32(n)
	}
	if !d.wantsAbout {
		return priority, about, nil
	}
	about.User, about.LogicalName = d.layout.text(v[colUser]), d.layout.text(v[colLogicalName])
	if text := v[colClass]; !cell.Absent(text) {
		if about.Class.Value, err = cell.Signed(text); err != nil {
			return 0, about, cell.Explain("scheduling class", string(text), err)
		}
		about.Class.Present = true
	}
	return priority, about, nil
}

// text reads a cell of free text. The traces hold only hashes there, so NA is an exporter's word for an
// empty cell. In another log it could be someone's name.
func (l *layout) text(text []byte) string {
	if !l.ownLog && cell.Absent(text) {
		return ""
	}
	if utf8.Valid(text) {
		return string(text)
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}
