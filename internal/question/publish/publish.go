// Package publish is the end of every batch graph: it checks what the readers saw, writes the output and
// the rejects in one step, and gets the summary back to the launcher.
package publish

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/spill"
	"example.com/jobstages/internal/store"
)

// Target says where a run's output goes, and what the writer must know of the run. It is part of the graph.
type Target struct {
	Spec spec.Spec
	Link launcher.Link
	// SummaryFile, if set, is for a launcher in another process.
	SummaryFile string
	// Readers is the number of calls to a reader, whose stats must all be there.
	Readers int
	// Warnings and SkippedFiles are from when the input was listed.
	Warnings     []fault.Message
	SkippedFiles map[string]int64 `json:",omitempty"`
}

// errStepFailed is never the cause of a failure, and so is not recorded as one.
var errStepFailed = errors.New("nothing was written, since a part of the input was not read")

// Render writes a command's output. It fills in the counts of jobs and lines in s, and may add to s.Messages.
// It returns any further files, which are written in the same step.
type Render func(w io.Writer, all *Stats, s *datatypes.Summary) ([]store.Output, error)

// Commit writes what render makes, unless the readers' stats show a fault. It is safe to repeat.
func (t Target) Commit(ctx context.Context, stats iter.Seq[Stats], render Render) error {
	all, err := t.Gather(ctx, stats)
	if err != nil {
		return err
	}
	outcome := Outcome{Summary: t.summary(all), Output: &spill.Buffer{}}
	if t.Spec.Output != "" {
		defer outcome.Output.Close()
	}
	files, err := render(outcome.Output, all, &outcome.Summary)
	if err == nil {
		err = t.finish(ctx, all, &outcome, files, store.Output{Path: t.Spec.Output, WriteTo: outcome.Output.CopyTo})
	}
	return t.Link.Fail(ctx, err)
}

// Gather adds up the readers' stats, and finds the faults that no single reader can see.
func (t Target) Gather(ctx context.Context, stats iter.Seq[Stats]) (*Stats, error) {
	var all Stats
	for one := range stats {
		all.Add(one)
	}
	// Prism takes a failed bundle for one with no output, and may run the steps after it.
	if all.Readers < t.Readers {
		return nil, errStepFailed
	}
	return &all, t.Link.Fail(ctx, t.check(&all))
}

func (t Target) check(all *Stats) error {
	all.Named = t.Spec.NamesJobs()
	if err := all.complete(t.Spec); err != nil {
		return err
	}
	if t.Spec.NeedsBatchLog() && !all.BatchLog {
		return fault.Errorf("an input with no rows %w", input.NotBatchLog(t.Spec))
	}
	for _, f := range all.Files {
		if t.Spec.Dates && f.Rows > 0 && !f.Dated {
			return fault.Configf("{dates} cannot apply, since the times of %s are not dates", f.Name)
		}
	}
	return nil
}

func (t Target) summary(all *Stats) datatypes.Summary {
	s := all.Summary()
	if len(t.SkippedFiles) > 0 {
		s.SkippedFiles = t.SkippedFiles
	}
	s.Messages = slices.Concat(t.Warnings, t.warnings(all))
	return s
}

// finish writes the output last: once that has changed, nothing can fail any more.
func (t Target) finish(ctx context.Context, all *Stats, outcome *Outcome, files []store.Output, output store.Output) error {
	if t.SummaryFile != "" {
		files = append(files, store.Output{Path: t.SummaryFile, WriteTo: func(w io.Writer) error { return json.NewEncoder(w).Encode(outcome.Summary) }})
	}
	if t.Spec.Rejects != "" {
		files = append(files, store.Output{Path: t.Spec.Rejects, WriteTo: func(w io.Writer) error { return writeRejects(w, all.Files) }})
	}
	if output.Path != "" {
		files = append(files, output)
	}
	if err := store.Write(ctx, files...); err != nil {
		return err
	}
	launcher.Local[outcomeSlot](t.Link).Store(outcome)
	return nil
}
