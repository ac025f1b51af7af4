// Package publish is the end of every batch graph: it checks the readers' tallies, writes the output and
// the rejects, and gets the summary back to the launcher.
package publish

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/sdk/session"
	"example.com/jobstages/internal/store"
)

// Launcher is what the DoFns of a run can reach when they are in the launcher's process.
type Launcher struct {
	// Progress, if set, is told of the stored bytes read.
	Progress func(bytes int64)
	// Outcome is set once the output is in place.
	Outcome atomic.Pointer[Outcome]
}

// Outcome is what a run leaves for its launcher.
type Outcome struct {
	Summary datatypes.Summary
	// Unwritten is the output, if it has no file. The launcher prints it, as a DoFn might do so twice.
	Unwritten []byte
}

// Launchers holds the runs that are under way in this process.
var Launchers session.Registry[Launcher]

// Target says where a run's output goes. It is part of the graph.
type Target struct {
	// Launcher is an ID in [Launchers].
	Launcher string
	// Output and Rejects may be empty.
	Output, Rejects string
	// Receipt, if set, is a file for the summary, for a launcher in another process.
	Receipt string
	// Warnings are those that the launcher found when it listed the input.
	Warnings []string
}

// Render makes a command's output, and fills in the counts of jobs and lines in s.
type Render func(t *Tally, s *datatypes.Summary) ([]byte, error)

// Commit writes what render makes, unless the tallies show a fault. It is safe to repeat.
func (t Target) Commit(ctx context.Context, tallies func(*Tally) bool, render Render) error {
	var all, one Tally
	for tallies(&one) {
		all.Add(one)
	}
	if err := all.check(); err != nil {
		return fault.Mark(err)
	}
	outcome := Outcome{Summary: all.summary()}
	outcome.Summary.Warnings = slices.Concat(t.Warnings, outcome.Summary.Warnings)
	data, err := render(&all, &outcome.Summary)
	if err != nil {
		return fault.Mark(err)
	}

	// The output goes last: once it has changed, nothing can fail any more.
	var files []store.Output
	if t.Receipt != "" {
		receipt, err := json.Marshal(outcome.Summary)
		if err != nil {
			return fault.Mark(err)
		}
		files = append(files, store.Output{Path: t.Receipt, Data: receipt})
	}
	if t.Rejects != "" {
		rejects, err := listRejects(all.Files)
		if err != nil {
			return fault.Mark(err)
		}
		files = append(files, store.Output{Path: t.Rejects, Data: rejects})
	}
	if t.Output != "" {
		files = append(files, store.Output{Path: t.Output, Data: data})
	} else {
		outcome.Unwritten = data
	}
	if err := store.Write(ctx, files...); err != nil {
		return fault.Mark(err)
	}
	if launcher := Launchers.Find(t.Launcher); launcher != nil {
		launcher.Outcome.Store(&outcome)
	}
	return nil
}

// TakeReceipt reads the summary that [Target.Commit] left, and removes its file.
func (t Target) TakeReceipt(ctx context.Context) (datatypes.Summary, error) {
	var s datatypes.Summary
	data, err := store.ReadFile(ctx, t.Receipt)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, &s); err != nil {
		return s, err
	}
	return s, store.Remove(ctx, t.Receipt)
}
