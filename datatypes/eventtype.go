package datatypes

import (
	"fmt"
	"strings"
)

// EventType says what happened to a task or a job. It does not depend on the trace's year, as the
// codes in the files do: see [Year.EventType].
type EventType int32

// The types of event. Queue and Enable occur only in the 2019 trace. Other is for a value that
// a [Layout] calls so: it neither counts in a stage nor ends a job, and no file has it by name.
const (
	Submit EventType = iota
	Schedule
	Evict
	Fail
	Finish
	Kill
	Lost
	UpdatePending
	UpdateRunning
	Queue
	Enable
	Other
)

var eventNames = [...]string{
	"SUBMIT", "SCHEDULE", "EVICT", "FAIL", "FINISH", "KILL", "LOST", "UPDATE_PENDING", "UPDATE_RUNNING", "QUEUE", "ENABLE",
	"OTHER",
}

// String returns the name that Google's documents use, such as SUBMIT.
func (t EventType) String() string {
	if t < 0 || int(t) >= len(eventNames) {
		return fmt.Sprintf("EventType(%d)", int(t))
	}
	return eventNames[t]
}

// Year tells the two traces apart.
type Year int

// The published traces.
const (
	Trace2011 Year = 2011
	Trace2019 Year = 2019
)

var codes2019 = [...]EventType{
	Submit, Queue, Enable, Schedule, Evict, Fail, Finish, Kill, Lost, UpdatePending, UpdateRunning,
}

// EventType returns the type that has this code in the files of year y.
func (y Year) EventType(code int64) (EventType, bool) {
	switch {
	case code < 0:
	case y == Trace2011 && code <= int64(UpdateRunning):
		return EventType(code), true
	case y == Trace2019 && code < int64(len(codes2019)):
		return codes2019[code], true
	}
	return 0, false
}

// Endings selects jobs by how they ended. Combine its constants with |.
type Endings uint32

// A job is selected if it has a job event of one of the types in the set.
const (
	EndedByFinish Endings = 1 << Finish
	EndedByFail   Endings = 1 << Fail
	EndedByKill   Endings = 1 << Kill
	EndedByLost   Endings = 1 << Lost
	// AnyJob selects every job, also one that has not ended.
	AnyJob = EndedByFinish | EndedByFail | EndedByKill | EndedByLost | 1<<31
)

var endingTypes = [...]EventType{Finish, Fail, Kill, Lost}

// Has reports whether a job event of type t puts its job in the selection.
func (e Endings) Has(t EventType) bool {
	return t >= Fail && t <= Lost && e&(1<<t) != 0
}

// String returns a list such as "fail,kill", or "any".
func (e Endings) String() string {
	if e == AnyJob {
		return "any"
	}
	var words []string
	for _, t := range endingTypes {
		if e.Has(t) {
			words = append(words, strings.ToLower(t.String()))
		}
	}
	return strings.Join(words, ",")
}
