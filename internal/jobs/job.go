// Package jobs holds what is known of a job: its SUBMITs folded into spans, its job events and its
// attributes. Jobs travel through the graph [Packed], many to an element, and are unpacked one at a time.
package jobs

import (
	"cmp"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
)

// Job is what a command needs of one job. Before the join, several values each hold a part of it.
// After the join, its spans are merged and its events are in order.
type Job struct {
	ID datatypes.JobID
	Submits
	TaskTotals
	Events []Event
	Attributes
}

// Event is a job event.
type Event struct {
	Time datatypes.Micros
	Type datatypes.EventType
}

// TaskTotals sums up a job's task events, apart from the times of its SUBMITs.
type TaskTotals struct {
	// Priority is the highest among the SUBMITs.
	Priority                   datatypes.Optional[int64]
	Evictions, Failures, Kills int64
}

func (t *TaskTotals) addTotals(o TaskTotals) {
	if o.Priority.Present && (!t.Priority.Present || o.Priority.Value > t.Priority.Value) {
		t.Priority = o.Priority
	}
	t.Evictions += o.Evictions
	t.Failures += o.Failures
	t.Kills += o.Kills
}

// Attributes is what a job's events say of it.
type Attributes struct {
	User, LogicalName Earliest[string]
	Class             Earliest[int64]
}

// Earliest is the value of the earliest event that has one; at equal times, the smallest.
type Earliest[T string | int64] struct {
	Value   T
	At      datatypes.Micros
	Present bool
}

func (e *Earliest[T]) add(o Earliest[T]) (changed bool) {
	if changed = o.Present && (!e.Present || o.At < e.At || (o.At == e.At && o.Value < e.Value)); changed {
		*e = o
	}
	return changed
}

// Learn takes in what other events say, and reports whether that changed anything.
func (a *Attributes) Learn(o Attributes) bool {
	user, name, class := a.User.add(o.User), a.LogicalName.add(o.LogicalName), a.Class.add(o.Class)
	return user || name || class
}

// SortEvents orders by time, and at equal times by type, where FAIL comes before KILL and KILL before LOST.
func (j *Job) SortEvents() {
	slices.SortFunc(j.Events, func(a, b Event) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Type, b.Type)) })
}

// Selected reports whether endedBy takes the job.
func (j *Job) Selected(endedBy datatypes.Endings) bool {
	return endedBy == datatypes.AnyJob || slices.ContainsFunc(j.Events, func(e Event) bool { return endedBy.Has(e.Type) })
}

// First returns the job's first event of a type.
func (j *Job) First(t datatypes.EventType) (Event, bool) {
	if i := slices.IndexFunc(j.Events, func(e Event) bool { return e.Type == t }); i >= 0 {
		return j.Events[i], true
	}
	return Event{}, false
}

// Ending returns the event that decides the outcome: the first FINISH, else the last other ending.
func (j *Job) Ending() (Event, bool) {
	if finish, ok := j.First(datatypes.Finish); ok {
		return finish, true
	}
	for _, e := range slices.Backward(j.Events) {
		if datatypes.AnyJob.Has(e.Type) {
			return e, true
		}
	}
	return Event{}, false
}

// Running is the outcome of a job that has not ended.
const Running = "running"

// Outcome is the type of the job's [Job.Ending] in lower case, or [Running].
func (j *Job) Outcome() string {
	if e, ok := j.Ending(); ok {
		return strings.ToLower(e.Type.String())
	}
	return Running
}

// Extent returns the first and the last measured time among the bounds of the job's spans and its job
// events, or zeros if there is none.
func (j *Job) Extent() (first, last datatypes.Micros) {
	see := func(t datatypes.Micros) {
		if t.InTrace() {
			first, last = min(cmp.Or(first, t), t), max(last, t)
		}
	}
	for _, s := range j.Spans {
		see(s.First)
		see(s.Last)
	}
	for _, e := range j.Events {
		see(e.Time)
	}
	return first, last
}

// reset empties the job, and keeps its buffers.
func (j *Job) reset(id datatypes.JobID) {
	*j = Job{ID: id, Submits: Submits{Spans: j.Spans[:0], Tasks: j.Tasks[:0]}, Events: j.Events[:0]}
}
