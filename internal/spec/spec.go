// Package spec holds a run's settings. They are parsed and checked once, at the edge, and passed down whole.
// A [Spec] is plain data, so it reaches the workers as a field of a DoFn.
package spec

import (
	"cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
)

// Settings is what a run was asked for, as the user wrote it.
type Settings struct {
	// Year decides for a file that could be of either of Google's traces. It may be 0.
	Year   datatypes.Year   `json:",omitempty"`
	Layout datatypes.Layout `json:",omitzero"`
	// From and To limit both tables to the rows with From ≤ time < To. 0 is no bound.
	From, To datatypes.Micros `json:",omitempty"`
	// Where and JobWhere keep the rows of each table that pass all their tests, such as "cores>=8".
	Where, JobWhere []string `json:",omitempty"`
	// By finds each job's stages apart for each value of these columns of the task table.
	By []string `json:",omitempty"`
	// Dedup counts a repeated event once. A batch system's log gets that anyway, unless KeepRepeats is set.
	Dedup, KeepRepeats bool `json:",omitempty"`
}

// Spec is settings that have passed [Parse]. Its zero value stands for the zero settings.
type Spec struct {
	Settings
	// Mappings and Tests are indexed by [Table].
	Mappings [2]Mapping
	Tests    [2][]Test
	// EventTypes gives the type of each listed value, and of [AnyValue]. It is empty if types are codes or names.
	EventTypes map[string]datatypes.EventType `json:",omitempty"`
}

// Parse refuses settings that cannot work, whatever the files hold. Its error matches fault.ErrConfig.
func Parse(settings Settings) (Spec, error) {
	s := Spec{Settings: settings}
	if err := cmp.Or(s.parseTests(), s.parseLayout()); err != nil {
		return Spec{}, fault.Config(err)
	}
	return s, nil
}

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
