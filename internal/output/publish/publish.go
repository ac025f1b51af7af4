// Package publish is the end of every batch graph: it checks the readers' tallies, writes the output and
// the rejects, and gets the summary back to the launcher.
package publish

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
)

// Target says where a run's output goes, and what the writer must know of the run. It is part of the graph.
type Target struct {
	Launcher LauncherID
	// Output, Rejects and the launcher's Receipt may be empty.
	Output, Rejects, Receipt string
	// Warnings are those that were found when the input was listed.
	Warnings []string
	// Named means that the settings give jobs names, which even an input with no rows then has.
	Named bool
	// NeedBatchLog means that there is no job table, and nothing else that selects jobs.
	NeedBatchLog bool
	// Ranged means that rows outside a range of time were passed over.
	Ranged bool
	Gap    datatypes.Micros
}

// ErrNoJobTable is the error for an input that needs a job table and has none.
var ErrNoJobTable = fault.Config(errors.New("both `TaskInput` and `JobInput` are needed, or `Trace` for a folder with both tables; " +
	"without a job table, set `EndedBy` any"))

// Render makes a command's output, and fills in the counts of jobs and lines in s.
type Render func(t *Tally, s *datatypes.Summary) ([]byte, error)

// Commit writes what render makes, unless the tallies show a fault. It is safe to repeat.
func (t Target) Commit(ctx context.Context, tallies func(*Tally) bool, render Render) error {
	all := Tally{}
	for one := (Tally{}); tallies(&one); {
		all.Add(one)
	}
	return t.Launcher.Fail(t.commit(ctx, &all, render))
}

func (t Target) commit(ctx context.Context, all *Tally, render Render) error {
	all.Named = t.Named
	if err := all.complete(); err != nil {
		return err
	}
	if t.NeedBatchLog && !all.BatchLog {
		return ErrNoJobTable
	}
	outcome := Outcome{Summary: all.summary()}
	outcome.Summary.Warnings = slices.Concat(t.Warnings, t.warnings(all))
	data, err := render(all, &outcome.Summary)
	if err != nil {
		return err
	}

	// The output goes last: once it has changed, nothing can fail any more.
	var files []store.Output
	if t.Receipt != "" {
		receipt, err := json.Marshal(outcome.Summary)
		if err != nil {
			return err
		}
		files = append(files, store.Output{Path: t.Receipt, Data: receipt})
	}
	if t.Rejects != "" {
		files = append(files, store.Output{Path: t.Rejects, WriteTo: func(w io.Writer) error { return writeRejects(w, all.Files) }})
	}
	if t.Output != "" {
		files = append(files, store.Output{Path: t.Output, Data: data})
	} else {
		outcome.Unwritten = data
	}
	if err := store.Write(ctx, files...); err != nil {
		return err
	}
	t.Launcher.Find().Outcome.Store(&outcome)
	return nil
}
