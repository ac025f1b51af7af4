// Package batch holds the settings that package pipeline passes to the batch transforms. They are
// internal so that the way in which those transforms divide the work is no promise.
package batch

import (
	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
)

// Query is what a command needs to know of the input.
type Query struct {
	// Gap is the smallest gap that the command merges at.
	Gap     datatypes.Micros
	EndedBy datatypes.Endings
	// Job, if set, selects this job alone, with all its job events, however it ended.
	Job *datatypes.JobID `json:",omitempty"`
	// Outcomes keeps every ending of a job, and not only those that select it.
	Outcomes bool
	// CountTasks keeps the task indexes. NeedTasks refuses input without them.
	CountTasks, NeedTasks bool
	// PerMinute counts all SUBMITs by the minute.
	PerMinute bool
	Dedup     bool
}

// Read says how to read the two tables.
type Read struct {
	// Tasks and Jobs are groups of files. A group is one element, and is read by one worker.
	Tasks, Jobs [][]store.File `json:"-"`
	// Spread sends the groups to different workers.
	Spread bool `json:"-"`
	// Threads is the number of goroutines that read a group. Zero means one for each core.
	Threads int
	// SpillAt is the size of a goroutine's fold table at which it is emitted, and a new one begun.
	SpillAt int

	Year      datatypes.Year
	KeepGoing bool
	// Launcher is an ID in publish.Launchers.
	Launcher string
}

// Options returns the scanner's options for a table.
func (r Read) Options(table input.Table) input.Options {
	return input.Options{Table: table, Year: r.Year, KeepGoing: r.KeepGoing}
}
