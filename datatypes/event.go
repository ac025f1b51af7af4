package datatypes

// JobID names a job. The 2019 trace calls it a collection ID.
type JobID int64

// Event is what the stages need to know of a row of either table. Task is 0 for a job event.
type Event struct {
	Time Micros
	Job  JobID
	Task int64
	Type EventType
}

// Optional is the value of a column that may be empty. Value is zero unless Present.
type Optional[T int64 | float64 | bool] struct {
	Value   T
	Present bool
}

// TaskEvent is a row of task_events, or of the 2019 trace's instance_events. An empty string stands
// for an empty column. The resource requests are fractions of the largest machine's capacity.
type TaskEvent struct {
	Time Micros
	// MissingInfo is present if Google made the row up to fill a hole in its records, and says why.
	MissingInfo       Optional[int64]
	Job               JobID
	TaskIndex         int64
	Machine           Optional[int64]
	Type              EventType
	User              string
	SchedulingClass   Optional[int64]
	Priority          Optional[int64]
	CPURequest        Optional[float64]
	MemoryRequest     Optional[float64]
	DiskRequest       Optional[float64]
	DifferentMachines Optional[bool]
	// JobName is set in a log whose jobs have names. Job is then [JobNamed] of it.
	JobName string
}

// Event returns what the stages need of e.
func (e TaskEvent) Event() Event {
	return Event{Time: e.Time, Job: e.Job, Task: e.TaskIndex, Type: e.Type}
}

// JobEvent is a row of job_events, or of the 2019 trace's collection_events. An empty string stands
// for an empty column.
type JobEvent struct {
	Time Micros
	// MissingInfo is present if Google made the row up to fill a hole in its records, and says why.
	MissingInfo     Optional[int64]
	Job             JobID
	Type            EventType
	User            string
	SchedulingClass Optional[int64]
	// Name is also that of a job in a log whose jobs have names. Job is then [JobNamed] of it.
	Name, LogicalName string
}

// Event returns what the stages need of e.
func (e JobEvent) Event() Event {
	return Event{Time: e.Time, Job: e.Job, Type: e.Type}
}
