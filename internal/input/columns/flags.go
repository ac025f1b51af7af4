// Package columns finds out which of a file's columns means what, whatever the file's format. [Flags] is
// what the user has said, a [Header] matches that with the file's titles, and the [Layout] that follows
// from both says where a row's time, job and values are, and how they are written.
package columns

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	_ "time/tzdata" // A worker's machine may have no zones.

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/sdk/fault"
)

// Table is one of the two tables that we read.
type Table int

// The 2019 trace calls these instance_events and collection_events.
const (
	Tasks Table = iota
	Jobs
)

func (t Table) String() string {
	if t == Jobs {
		return "job events"
	}
	return "task events"
}

// Setting returns the one that maps the table's columns.
func (t Table) Setting() fault.Setting {
	if t == Jobs {
		return "job_columns"
	}
	return "task_columns"
}

// Role is what a column is to an event.
type Role uint8

// The flags can map the roles up to Task.
const (
	Time Role = iota
	Job
	Type
	Task
	// CollectionType tells the 2019 trace's alloc sets from its jobs.
	CollectionType
	// TypeName stands beside a type's code, and is only compared with it.
	TypeName
	NumRoles
)

func (r Role) String() string {
	return [...]string{"time", "job ID", "event type", "task index", "collection type", "event"}[r]
}

// Needs is what a run asks of a table, besides its layout.
type Needs struct {
	Table Table
	// Year decides for a file that could be of either year. It may be 0.
	Year          datatypes.Year
	NeedTask      bool
	NegativeTimes bool
	// Columns of [Flags] go on with the column of each test.
	Columns []Column
	Where   []Test
}

// Flags is what the user has said of one table.
type Flags struct {
	Needs
	mapping
	// Expanded counts the tasks that the job arrays of all the files stand for.
	Expanded *atomic.Int64
	// otherJob is the other table's column of job names.
	otherJob string
	// jobTableMapped means that the job table's job is mapped, so that it may be the task table's file.
	jobTableMapped bool
	// types is nil if the types are codes or names.
	types *typeMap
	// timeUnit is empty if it is not given.
	timeUnit string
	calendar *cell.Calendar
}

// mapping is a list of ROLE=COLUMN.
type mapping struct {
	// mapped holds the columns as they were written, and "" for one that is to be found by name.
	mapped                            [NumRoles]string
	namedJobs, namedTasks, allSubmits bool
}

var rolesByName = map[string]Role{"time": Time, "job": Job, "job_name": Job, "task": Task, "task_name": Task, "type": Type}

// ParseFlags reports what is wrong with l, whatever the files hold.
func ParseFlags(l datatypes.Layout, needs Needs) (*Flags, error) {
	tasks, tasksErr := parseMapping(l.TaskColumns, Tasks)
	jobs, jobsErr := parseMapping(l.JobColumns, Jobs)
	types, typesErr := parseTypes(l.EventTypes)
	calendar, calendarErr := NewCalendar(l)
	if err := cmp.Or(tasksErr, jobsErr, typesErr, calendarErr); err != nil {
		return nil, err
	}
	if _, ok := unitPowers[l.TimeUnit]; !ok && l.TimeUnit != "" {
		return nil, fault.Errorf("{time_unit} %q is not one of s, ms, us and ns", l.TimeUnit)
	}
	if tasks.Maps(Job) && jobs.Maps(Job) && tasks.namedJobs != jobs.namedJobs {
		return nil, fault.Errorf("{task_columns} and {job_columns} must both have job, or both job_name")
	}
	own, other := tasks, jobs
	if needs.Table == Jobs {
		own, other = jobs, tasks
	}
	f := &Flags{Needs: needs, mapping: own, jobTableMapped: jobs.Maps(Job), types: types, timeUnit: l.TimeUnit, calendar: calendar}
	f.Expanded, f.Columns = new(atomic.Int64), slices.Clip(f.Columns)
	for _, t := range f.Where {
		f.Columns = append(f.Columns, Column{Name: t.Column, Kind: t.kind()})
	}
	// Tests on the job table may pick its rows out of the task table's file.
	f.jobTableMapped = f.jobTableMapped || (f.Table == Jobs && len(f.Where) > 0)
	if other.namedJobs {
		f.namedJobs, f.otherJob = true, other.mapped[Job]
	}
	return f, nil
}

// NamedJobs reports whether the flags say that jobs have names. A header may also say so.
func (f *Flags) NamedJobs() bool { return f.namedJobs }

// ReadsCodes reports whether the types are a trace's codes or names, and not given by the flags.
func (f *Flags) ReadsCodes() bool { return f.types == nil && !f.allSubmits }

// OtherJob returns the other table's column of job names, which this one may have too.
func (f *Flags) OtherJob() string { return f.otherJob }

// splitList splits at commas. An item that holds one goes in quotes, as in CSV.
func splitList(list string) ([]string, error) {
	if strings.TrimSpace(list) == "" {
		return nil, nil
	}
	r := csv.NewReader(strings.NewReader(list))
	r.LazyQuotes, r.TrimLeadingSpace = true, true
	lines, err := r.ReadAll()
	if err != nil || len(lines) != 1 {
		return nil, errors.New("is not a list on one line")
	}
	return lines[0], nil
}

func parseMapping(list string, table Table) (mapping, error) {
	var m mapping
	items, err := splitList(list)
	for _, item := range items {
		err = cmp.Or(err, m.add(item, table))
	}
	if err != nil {
		return m, fault.Errorf("%s %w", table.Setting(), err)
	}
	return m, nil
}

func (m *mapping) add(item string, table Table) error {
	name, column, _ := strings.Cut(item, "=")
	name, column = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(column)
	r, known := rolesByName[name]
	switch n, err := strconv.Atoi(column); {
	case column == "":
		return fmt.Errorf("has %q, which is not ROLE=COLUMN", item)
	case !known:
		return fmt.Errorf("has the role %q, which is not one of time, job, job_name, task, task_name and type", name)
	case m.Maps(r) || (r == Type && m.allSubmits):
		return fmt.Errorf("gives the %s twice", strings.TrimSuffix(name, "_name"))
	case err == nil && n < 1:
		return fmt.Errorf("has the position %d, but positions count from 1", n)
	case table == Jobs && r == Task:
		return errors.New("has a task, but a job event has none")
	case table == Jobs && r == Type && column == "none":
		return fault.Errorf("has type=none, but then no job would end; leave the job table out, and set {ended_by} to any")
	case r == Type && column == "none":
		m.allSubmits = true
		return nil
	}
	m.mapped[r] = column
	m.namedJobs = m.namedJobs || name == "job_name"
	m.namedTasks = m.namedTasks || name == "task_name"
	return nil
}

// Mapped returns the column that is given for r, as it was written, or "".
func (m *mapping) Mapped(r Role) string { return m.mapped[r] }

// Maps reports whether a column is given for r.
func (m *mapping) Maps(r Role) bool { return m.mapped[r] != "" }

// MapsAny reports whether any column is given.
func (m *mapping) MapsAny() bool { return m.mapped != [NumRoles]string{} }

// Position returns the position, from 1, that is given for r, or 0.
func (m *mapping) Position(r Role) int { return position(m.mapped[r]) }

func position(column string) int {
	if !cell.StartsWithDigit([]byte(column)) {
		return 0
	}
	n, err := strconv.Atoi(column)
	if err != nil {
		return 0
	}
	return n
}

// ByPosition reports whether only positions are given, which means that the files have no header.
func (m *mapping) ByPosition() bool {
	for r := range NumRoles {
		if m.Maps(r) && m.Position(r) == 0 {
			return false
		}
	}
	return m.MapsAny()
}

// LastPosition returns the highest that the flags give, or 0.
func (f *Flags) LastPosition() (last int) {
	for _, column := range f.Wanted() {
		if column != f.otherJob || slices.Contains(f.mapped[:], column) {
			last = max(last, position(column))
		}
	}
	return last
}

// CheckPositions returns an error unless the positions that are given are all that a file with no header needs.
func (f *Flags) CheckPositions() error {
	if f.Maps(Time) && f.Maps(Job) && (f.Maps(Type) || f.allSubmits) {
		return nil
	}
	return fault.Configf("cannot be read: %s has only positions, which means a file with no header, so it needs all of time, job or job_name, and type",
		f.Table.Setting())
}

// LoadZone returns the zone with an IANA name. The empty name is UTC.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // The local zone could differ from worker to worker.
		return nil, fault.Errorf("{time_zone} %q is not the IANA name of a zone, such as Europe/Paris or UTC", name)
	}
	return zone, nil
}
