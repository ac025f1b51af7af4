package spec

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
)

// Role is what a column is to an event.
type Role uint8

// A [Mapping] can give the roles up to Task.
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

// Mapping is a list of ROLE=COLUMN.
type Mapping struct {
	// Mapped holds the columns as they were written, and "" for one that is to be found by its title.
	Mapped [NumRoles]string `json:",omitzero"`
	// NamedJobs, NamedTasks and AllSubmits stand for job_name, task_name and type=none.
	NamedJobs, NamedTasks, AllSubmits bool       `json:",omitempty"`
	Batch                             BatchRoles `json:",omitzero"`
}

// BatchRoles holds the columns that are given for the roles of a batch log. The User makes any table one.
type BatchRoles struct {
	User, Start, End, State, Queue, Cores, GPUs string `json:",omitempty"`
}

// Columns lists those that are given.
func (b BatchRoles) Columns() []string {
	return slices.DeleteFunc([]string{b.User, b.Start, b.End, b.State, b.Queue, b.Cores, b.GPUs}, func(column string) bool { return column == "" })
}

func (b *BatchRoles) named(role string) *string {
	return map[string]*string{"user": &b.User, "start": &b.Start, "end": &b.End, "state": &b.State, "queue": &b.Queue, "cores": &b.Cores, "gpus": &b.GPUs}[role]
}

var rolesByName = map[string]Role{"time": Time, "job": Job, "job_name": Job, "task": Task, "task_name": Task, "type": Type}

func parseMapping(list string, table Table) (Mapping, error) {
	var m Mapping
	items, err := splitList(list)
	for _, item := range items {
		err = cmp.Or(err, m.add(item, table))
	}
	if err == nil && m.Maps(Type) && m.Batch != (BatchRoles{}) {
		err = errors.New("has a type beside the roles of a batch log, in which each row is a SUBMIT")
	}
	if err != nil {
		return m, fault.Errorf("%s %w", table.Setting(), err)
	}
	if m.Batch.User != "" {
		m.AllSubmits, m.NamedJobs = true, m.NamedJobs || !m.Maps(Job)
		m.Mapped[Job] = cmp.Or(m.Mapped[Job], m.Batch.User)
	}
	return m, nil
}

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

func (m *Mapping) add(item string, table Table) error {
	name, column, _ := strings.Cut(item, "=")
	name, column = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(column)
	r, known := rolesByName[name]
	ofBatchLog := m.Batch.named(name)
	switch n, err := strconv.Atoi(column); {
	case column == "":
		return fmt.Errorf("has %q, which is not ROLE=COLUMN", item)
	case !known && (ofBatchLog == nil || table == Jobs):
		return fmt.Errorf("has the role %q, which is not one of time, job, job_name, task, task_name and type, "+
			"or for a batch log's tasks user, start, end, state, queue, cores and gpus", name)
	case known && (m.Maps(r) || (r == Type && m.AllSubmits)), !known && *ofBatchLog != "":
		return fmt.Errorf("gives the %s twice", strings.TrimSuffix(name, "_name"))
	case err == nil && n < 1:
		return fmt.Errorf("has the position %d, but positions count from 1", n)
	case !known:
		*ofBatchLog = column
		return nil
	case table == Jobs && r == Task:
		return errors.New("has a task, but a job event has none")
	case table == Jobs && r == Type && column == "none":
		return fault.Errorf("has type=none, but then no job would end; leave the job table out, and set {ended_by} to any")
	case r == Type && column == "none":
		m.AllSubmits = true
		return nil
	}
	m.Mapped[r] = column
	m.NamedJobs = m.NamedJobs || name == "job_name"
	m.NamedTasks = m.NamedTasks || name == "task_name"
	return nil
}

// Maps reports whether a column is given for r.
func (m *Mapping) Maps(r Role) bool { return m.Mapped[r] != "" }

// MapsAny reports whether any column is given.
func (m *Mapping) MapsAny() bool { return m.Mapped != [NumRoles]string{} }

// Position returns the position, from 1, that is given for r, or 0.
func (m *Mapping) Position(r Role) int { return Position(m.Mapped[r]) }

// ByPosition reports whether only positions are given, which means that the files have no header.
func (m *Mapping) ByPosition() bool {
	for r := range NumRoles {
		if m.Maps(r) && m.Position(r) == 0 {
			return false
		}
	}
	return m.MapsAny()
}

// Position returns the position, from 1, that a column is given by, or 0 if it is given by name.
func Position(column string) int {
	if !cell.StartsWithDigit([]byte(column)) {
		return 0
	}
	n, err := strconv.Atoi(column)
	if err != nil {
		return 0
	}
	return n
}
