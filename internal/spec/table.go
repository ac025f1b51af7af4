package spec

import "example.com/jobstages/internal/sdk/fault"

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

// Prefixes returns how the names of the table's files or folders start, in 2011 and in 2019.
func (t Table) Prefixes() []string {
	if t == Jobs {
		return []string{"job_events", "collection_events"}
	}
	return []string{"task_events", "instance_events"}
}
