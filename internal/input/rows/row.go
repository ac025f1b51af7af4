package rows

import (
	"errors"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

var typeNameWarning = fault.Messagef("the column `event` disagrees with the codes in instance_events_type; the codes were used")

// Add checks one row in any spelling, and takes it if it is good.
func (b *Builder) Add(cells [][]byte) error {
	if rule := b.Layout.Rule; rule != nil {
		return rule(cells, b)
	}
	return b.add(cells)
}

var errStopped = Fatalf("the reading was stopped")

// AddRecord is [Builder.Add] for a batch job's record, with no Rule.
func (b *Builder) AddRecord(cells [][]byte, told columns.Told) (err error) {
	const fullBlock = 1 << 13 // One row can stand for millions.
	if b.told = told; told.Kind.Has(batchjob.Note) {
		err = b.addNote(cells, 0, 0)
	} else {
		err = b.add(cells)
	}
	b.told = columns.Told{}
	if err == nil && b.Block.Len() >= fullBlock && !b.Flush() {
		return errStopped
	}
	return err
}

func (b *Builder) add(cells [][]byte) error {
	l, row := b.Layout, &b.single
	row.cells = cells
	t, typeErr := b.eventType(l.Roles[spec.Type].Of(cells))
	if errors.Is(typeErr, columns.ErrEitherYear) { // In a trace, the time would need no unit.
		return b.explain(spec.Type, typeErr)
	}
	time, ambiguous, err := b.times.read(l.Roles[spec.Time].Of(cells))
	if err != nil {
		return b.lacks(spec.Time, t, err)
	}
	job, err := b.job(l.Roles[spec.Job].Of(cells))
	if err != nil {
		return b.lacks(spec.Job, t, err)
	}
	if typeErr != nil {
		return b.explain(spec.Type, typeErr)
	}
	kind, err := collectionType(l.Roles[spec.CollectionType].Of(cells))
	if err != nil {
		return b.explain(spec.CollectionType, err)
	}
	task, err := b.task(b.taskOr(l.Roles[spec.Task].Of(cells)), t)
	if err != nil && kind != allocSet && t != datatypes.Other && !b.failsTest(row) {
		return err
	}
	if ambiguous && b.mustKnowHour(time, t) {
		return b.explain(spec.Time, fault.Errorf("was shown twice by the clocks of %v, which went back over it; "+
			"export the log in UTC or with offsets, or set {repeated_hour} to earlier or later", l.Clock.Zone))
	}
	events := b.Rows - b.AllocRows
	numbers := [NumVectors]int64{spec.Time: int64(time), spec.Job: int64(job), spec.Type: int64(t), spec.Task: task, spec.CollectionType: kind}
	if _, err := b.take(row.vectors(numbers), 0, 1); err != nil {
		return err
	}
	if b.Rows-b.AllocRows > events {
		b.warnOfDoubts(t, ambiguous)
	} else if b.told.Kind.Has(batchjob.Resized) { // It is out of range, but the job's next record may not be.
		return b.addNote(cells, job, time)
	}
	return nil
}

// addNote delivers a record that counts for nothing, if the step can use it.
func (b *Builder) addNote(cells [][]byte, job datatypes.JobID, time datatypes.Micros) error {
	task, err := b.task(b.taskOr(b.Layout.Roles[spec.Task].Of(cells)), datatypes.Submit)
	if err == nil && b.flags.Folds && !b.flags.AsFirstRead {
		b.single.cells, b.told.Kind = cells, b.told.Kind|batchjob.Note
		numbers := [NumVectors]int64{spec.Time: int64(time), spec.Job: int64(job), spec.Type: int64(datatypes.Submit), spec.Task: task}
		_, err = b.deliver(b.single.vectors(numbers), everyRow[:1])
	}
	return err
}

// taskOr returns the ID that the format has told, or else the one in the row's cell.
func (b *Builder) taskOr(own []byte) []byte {
	if b.told.Task != nil {
		return b.told.Task
	}
	return own
}

// mustKnowHour reports whether a row is bad for a time that came twice. In a batch system's log the order of
// a job's times is the guide, and a stream must not stop at each autumn's change of the clocks.
func (b *Builder) mustKnowHour(earlier datatypes.Micros, t datatypes.EventType) bool {
	s := &b.flags.Spec
	if s.Layout.RepeatedHour != "" || b.Layout.BatchLog || s.IsStream() || t == datatypes.Other || !b.flags.Only.Has(t) {
		return false
	}
	return (s.InRange(earlier) || b.inRange(b.Layout.Clock.Later(int64(earlier)))) && !b.failsTest(&b.single)
}

// warnOfDoubts is for a row that counts.
func (b *Builder) warnOfDoubts(t datatypes.EventType, ambiguousTime bool) {
	l := b.Layout
	if s := &b.flags.Spec; ambiguousTime && s.Layout.RepeatedHour == "" && (l.BatchLog || s.IsStream()) {
		b.Warn(fault.Messagef("some local times are ambiguous, since the clocks of %v went back over them; "+
			"where nothing shows which is meant, the earlier instant was taken, as with {repeated_hour} earlier", l.Clock.Zone))
	}
	if l.Has(spec.TypeName) {
		if named, ok := spec.EventTypeNamed(string(b.cell(spec.TypeName))); ok && named != t {
			b.Warn(typeNameWarning)
		}
	}
}

// errOtherRow is about a row whose type counts for nothing, and which has text in place of its time or its
// job. [Builder.Refuse] takes it for good, but first a format may find that it is a header.
var errOtherRow = errors.New("the row is of no type that counts")

// lacks returns the error for a row whose time or job cannot be read. A row of the type Other needs neither.
func (b *Builder) lacks(r spec.Role, t datatypes.EventType, cause error) error {
	switch {
	case t == datatypes.Other && cell.Absent(b.cell(r)):
		b.Rows++
		return nil
	case t == datatypes.Other:
		return errOtherRow
	case r == spec.Job && b.Layout.Named:
		return cause
	}
	return b.explain(r, cause)
}

// cell returns the trimmed text of a role in the row that is being added.
func (b *Builder) cell(r spec.Role) []byte { return cell.Trim(b.Layout.Roles[r].Of(b.single.cells)) }

func (b *Builder) explain(r spec.Role, cause error) error {
	return cell.Explain(r.String(), string(b.cell(r)), cause)
}

// singleRow is one row in the form that the rules take.
type singleRow struct {
	cells   [][]byte
	numbers [NumVectors]int64
	asRows  Vectors
}

func (s *singleRow) vectors(numbers [NumVectors]int64) *Vectors {
	v := &s.asRows
	if v.Len == 0 {
		v.Len, v.Cells = 1, s
		for r := range v.Roles {
			v.Roles[r].Values = s.numbers[r : r+1]
		}
	}
	for r, n := range numbers {
		s.numbers[r], v.Roles[r].Low, v.Roles[r].High = n, n, n
	}
	return v
}

func (s *singleRow) Texts(place int, _ []uint16, into [][]byte) {
	for i := range into {
		into[i] = nil
		if place < len(s.cells) {
			into[i] = s.cells[place]
		}
	}
}
