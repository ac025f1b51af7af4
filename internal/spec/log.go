package spec

// Log says what kind of log a file is, as its first rows show. It is also set for a header with no rows.
type Log struct {
	// Trace means that it is one of Google's traces, where the times 0 and 2^63-1 stand for before and after.
	Trace bool `json:",omitempty"`
	// Named means that jobs have names.
	Named bool `json:",omitempty"`
	// NamedTasks means that a task is any text.
	NamedTasks bool `json:",omitempty"`
	// Dated means that times count from 1970.
	Dated bool `json:",omitempty"`
	// BareTimes means that the times are numbers, and neither the file nor the flags give their unit.
	BareTimes bool `json:",omitempty"`
	// AllSubmits means that the log has no other type of event.
	AllSubmits bool `json:",omitempty"`
	// BatchLog means that it is a batch system's log, where a task is a batch job and a stage is a session.
	BatchLog bool `json:",omitempty"`
	// JobsAreUsers means that it is a batch system's log, and the flags group it by nothing else.
	JobsAreUsers bool `json:",omitempty"`
	// Endings means that it is a batch system's log that says how its jobs ended.
	Endings bool `json:",omitempty"`
	// Starts means that it is one that says whether a job has started, and Ends one that says when it ended.
	Starts, Ends bool `json:",omitempty"`
	// IDs is the column that Slurm's jobs are known by: JobID or JobIDRaw.
	IDs string `json:",omitempty"`
	// Zone is the time zone that the log names.
	Zone string `json:",omitempty"`
	// Joined means that each row holds an event of both tables, so one file may be given as both.
	Joined bool `json:",omitempty"`
}

// InputColumn is the column that says which input a row came from, as the user typed it.
const InputColumn = "input"
