// Package publish is the end of every batch graph: it checks what the readers saw, writes the output and
// the rejects in one step, and gets the summary back to the launcher.
package publish

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
)

// Target says where a run's output goes, and what the writer must know of the run. It is part of the graph.
type Target struct {
	Link launcher.Link
	// Output and Rejects may be empty. SummaryFile is for a launcher in another process.
	Output, Rejects, SummaryFile string
	// Readers is the number of calls to a reader whose stats must all be there. Zero takes any number.
	Readers int
	// Warnings are those that were found when the input was listed.
	Warnings []fault.Message
	// Named means that the settings give jobs names, which even an input with no rows then has.
	Named bool
	// NeedBatchLog means that there is no job table, and nothing else that selects jobs.
	NeedBatchLog bool
	// Ranged means that rows outside a range of time were passed over.
	Ranged bool
	Gap    datatypes.Micros
}

// ErrNoJobTable is the error for an input that needs a job table and has none.
var ErrNoJobTable = fault.Configf("both {task_input} and {job_input} are needed, or {trace} for a folder with both tables; " +
	"without a job table, set {ended_by} any")

// errReaderFailed is never the cause of a failure, and so is not recorded as one.
var errReaderFailed = errors.New("nothing was written, since a part of the input was not read")

// Render writes a command's output. It fills in the counts of jobs and lines in s, and may add to s.Messages.
type Render func(w io.Writer, all *Stats, s *datatypes.Summary) error

// Commit writes what render makes, unless the readers' stats show a fault. It is safe to repeat.
func (t Target) Commit(ctx context.Context, stats iter.Seq[Stats], render Render) error {
	var all Stats
	for one := range stats {
		all.Add(one)
	}
	// Prism takes a failed bundle for one with no output, and may run the steps after it.
	if all.Readers < t.Readers {
		return errReaderFailed
	}
	return t.Link.Fail(ctx, t.commit(ctx, &all, render))
}

func (t Target) commit(ctx context.Context, all *Stats, render Render) error {
	all.Named = t.Named
	if err := all.complete(); err != nil {
		return err
	}
	if t.NeedBatchLog && !all.BatchLog {
		return ErrNoJobTable
	}
	outcome := Outcome{Summary: all.summary()}
	summary := &outcome.Summary
	summary.Messages = slices.Concat(t.Warnings, t.warnings(all))
	var output bytes.Buffer
	if err := render(&output, all, summary); err != nil {
		return err
	}
	for _, m := range summary.Messages {
		summary.Warnings = append(summary.Warnings, m.String())
	}

	// The output goes last: once it has changed, nothing can fail any more.
	var files []store.Output
	if t.SummaryFile != "" {
		files = append(files, store.Output{Path: t.SummaryFile, WriteTo: func(w io.Writer) error { return json.NewEncoder(w).Encode(summary) }})
	}
	if t.Rejects != "" {
		files = append(files, store.Output{Path: t.Rejects, WriteTo: func(w io.Writer) error { return writeRejects(w, all.Files) }})
	}
	if t.Output != "" {
		files = append(files, store.Output{Path: t.Output, Data: output.Bytes()})
	} else {
		outcome.Output = output.Bytes()
	}
	if err := store.Write(ctx, files...); err != nil {
		return err
	}
	launcher.Local[outcomeSlot](t.Link).Store(&outcome)
	return nil
}
