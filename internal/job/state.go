// Package job holds the one state of a job, for batch and for streams: [State], the [Table] that folds
// events into it, and its codec. In a batch graph, states travel [Packed], many to an element.
package job

import (
	"cmp"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
)

// State is what is known of one job. Each reader, window or bundle holds a part of it, and [State.Merge]
// puts parts together.
type State struct {
	ID datatypes.JobID
	// Group is as in [Key].
	Group int64
	Submits
	TaskCounts
	// Events holds the job events that matter to the question.
	Events []Event
	Values Values
	// Rows is empty unless a question lists single SUBMITs.
	Rows Rows
	// Instants counts the SUBMITs at each single time. It is empty unless a stream watches their rate.
	Instants []datatypes.Span
}

// Key names a job, or that part of it whose rows have certain values in the columns that a query groups by.
type Key struct {
	ID datatypes.JobID
	// Group is a positive hash of those values, or 0 for what holds for the whole job.
	Group int64 `json:",omitempty"`
}

// Key returns the state's key.
func (s *State) Key() Key { return Key{s.ID, s.Group} }

// Compare orders keys by job, and then by group.
func (k Key) Compare(o Key) int {
	if k.ID != o.ID {
		return cmp.Compare(k.ID, o.ID)
	}
	return cmp.Compare(k.Group, o.Group)
}

// Int returns one number for the key, which is the job's ID unless there is a group.
func (k Key) Int() int64 { return int64(k.ID) ^ k.Group }

// Event is a job event.
type Event struct {
	Time datatypes.Micros
	Type datatypes.EventType
}

// TaskCounts counts a job's task events of three types.
type TaskCounts struct {
	Evictions, Failures, Kills int64
}

func (c *TaskCounts) add(o TaskCounts) {
	c.Evictions += o.Evictions
	c.Failures += o.Failures
	c.Kills += o.Kills
}

// Merge takes in another part of the same job, and shares no memory with it. It is associative and commutative.
func (s *State) Merge(other *State, gap datatypes.Micros) {
	s.append(other)
	s.Normalize(gap)
}

// append is the first half of [State.Merge]. Many parts can be appended, and normalized once.
func (s *State) append(other *State) {
	s.Append(other.Submits)
	s.add(other.TaskCounts)
	s.Events = append(s.Events, other.Events...)
	s.Rows = append(s.Rows, other.Rows...)
	s.Instants = append(s.Instants, other.Instants...)
	for _, v := range other.Values {
		s.Values.Add(v)
	}
}

// Normalize joins the spans at gap and sorts the events: by time, and at equal times FAIL before KILL
// before LOST. The methods that speak of stages, or of a first or last event, need that done.
func (s *State) Normalize(gap datatypes.Micros) {
	s.MergeSpans(gap)
	if len(s.Instants) > 1 {
		s.Instants = datatypes.Merge(s.Instants, 0)
	}
	if len(s.Events) > 1 {
		slices.SortFunc(s.Events, func(a, b Event) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Type, b.Type)) })
	}
}

// Selected reports whether endedBy takes the job.
func (s *State) Selected(endedBy datatypes.Endings) bool {
	return endedBy == datatypes.AnyJob || slices.ContainsFunc(s.Events, func(e Event) bool { return endedBy.Has(e.Type) })
}

// First returns the job's first event of a type.
func (s *State) First(t datatypes.EventType) (Event, bool) {
	if i := slices.IndexFunc(s.Events, func(e Event) bool { return e.Type == t }); i >= 0 {
		return s.Events[i], true
	}
	return Event{}, false
}

// Ending returns the event that decides the outcome: the first FINISH, else the last other ending.
func (s *State) Ending() (Event, bool) {
	if finish, ok := s.First(datatypes.Finish); ok {
		return finish, true
	}
	for _, e := range slices.Backward(s.Events) {
		if datatypes.AnyJob.Has(e.Type) {
			return e, true
		}
	}
	return Event{}, false
}

// Running is the outcome of a job that has not ended.
const Running = "running"

// Outcome is the type of the job's [State.Ending] in lower case, or [Running]. It means nothing without a job table.
func (s *State) Outcome() string {
	if e, ok := s.Ending(); ok {
		return strings.ToLower(e.Type.String())
	}
	return Running
}

// reset empties the state, and keeps its buffers.
func (s *State) reset(key Key) {
	s.ID, s.Group, s.TaskCounts = key.ID, key.Group, TaskCounts{}
	s.Spans, s.Tasks, s.Sums = s.Spans[:0], s.Tasks[:0], s.Sums[:0]
	s.Events, s.Values, s.Rows, s.Instants = s.Events[:0], s.Values[:0], s.Rows[:0], s.Instants[:0]
}
