// Package batch opens the files of a batch run, before its graph is built: it lists the input, divides it
// among the readers, and tries the outputs.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/listing"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/stages"
)

// Launch says how a graph is run. None of it changes a result.
type Launch struct {
	// Link is zero for a graph in a caller's own pipeline.
	Link launcher.Link
	// SummaryFile, if set, takes the summary to a launcher in another process.
	SummaryFile string
	// RejectsDir, if set, is a folder where readers leave their bad rows for the writer.
	RejectsDir string
	// Warnings are from before the input was listed.
	Warnings []fault.Message
	// DryRun means that nothing may be written.
	DryRun bool
	// Progress, if set, is told how many of the input's stored bytes have been read in this process.
	Progress func(done, total int64)

	// Workers is the number of a cluster's workers to share the reading among, or zero.
	Workers int
	// FilesPerReader, if set, is the most files that one call of a reader takes. SpillAt, if set, is how many
	// jobs and spans a reader folds before it hands them on.
	FilesPerReader, SpillAt int
	// MayBeParts lets the output be a folder. Parts, if set, is their number.
	MayBeParts bool
	Parts      int
}

// Files is a graph's input, listed, and its output, tried.
type Files struct {
	// Query is the one to give to every step. Without a job table it selects every job.
	Query  stages.Query
	Launch Launch
	// Tasks and Jobs have a group for each call of a reader.
	Tasks, Jobs []Group
	// Partitions is the number of those in which repeats are found.
	Partitions int
	// Target is for the writer, and holds the Spec.
	Target publish.Target
}

// QueryOf returns the query that the settings make, before a question adds what it needs.
func QueryOf(s spec.Spec) stages.Query {
	return stages.Query{
		Params: stages.Params{Gap: s.Gap, EndedBy: s.Endings()},
		Dedup:  s.Dedup, KeepRepeats: s.KeepRepeats, By: s.By, Measures: s.Measures,
	}
}

// CheckInput refuses settings with no input, or with one that has no end. It looks at no file.
func CheckInput(s spec.Spec) error {
	isTopic := func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "kafka://") }
	if isTopic(s.Trace) || slices.ContainsFunc(slices.Concat(s.TaskInputs, s.JobInputs), isTopic) {
		return fault.Configf("only follow reads kafka://; a batch job needs files")
	}
	return s.RequireInput()
}

// Open lists the input, and refuses what would otherwise fail, or do harm, after all the reading. The
// settings must have passed [CheckInput].
func Open(ctx context.Context, s spec.Spec, q stages.Query, l Launch) (*Files, error) {
	q.EndedBy = s.Endings()
	f := &Files{Query: q, Launch: l, Target: publish.Target{
		Spec: s, Link: l.Link, SummaryFile: l.SummaryFile, Warnings: append(s.Warnings(), l.Warnings...), SkippedFiles: map[string]int64{},
	}}
	tasks, err := f.list(ctx, spec.Tasks)
	if err != nil {
		return nil, err
	}
	jobs, err := f.list(ctx, spec.Jobs)
	if err != nil {
		return nil, err
	}
	if len(s.JobWhere) > 0 && len(jobs) == 0 {
		return nil, fault.Configf("{job_where} needs a job table")
	}
	f.Tasks = Divide(tasks, l.Workers, l.FilesPerReader)
	f.Jobs = Divide(jobs, l.Workers, l.FilesPerReader)
	f.Target.Readers = len(f.Tasks) + len(f.Jobs)

	inputs := slices.Concat(tasks, jobs)
	MeterOf(l.Link).start(inputs, l.Progress)
	f.scale(inputs)
	if f.Query.Scale.Parts {
		return f, tryFolder(ctx, s.Typed, inputs, l.DryRun)
	}
	return f, tryOutputs(ctx, s.Typed, inputs, l.DryRun)
}

// scale keeps what a worker loads at once from growing with the input. The parts depend on that alone, so they are
// the same on every runner.
func (f *Files) scale(inputs []store.File) {
	const shardBytes, partitionBytes, mostKeys = 8 << 20, 4 << 20, 1 << 16
	const fewParts, leastPartBytes = 8, 64 << 10
	var size int64
	for _, file := range inputs {
		size += file.Size
	}
	shards := max(size/shardBytes, int64(job.UsualShards))
	inParts := f.Launch.MayBeParts && f.Target.Spec.InParts()
	if inParts {
		shards = cmp.Or(int64(f.Launch.Parts), max(size/shardBytes, min(size/leastPartBytes, fewParts), 1))
	}
	f.Query.Scale = stages.Scale{Shards: job.Shards(min(shards, mostKeys)), Spread: f.Launch.Workers > 0, Parts: inParts}
	f.Partitions = int(min(max(size/partitionBytes, int64(job.UsualShards)), mostKeys))
}

// tryFolder is [tryOutputs] for an output in parts. From here on, an earlier run's no longer counts as whole.
func tryFolder(ctx context.Context, p spec.Paths, inputs []store.File, dryRun bool) error {
	folder := p.Output
	if i := slices.IndexFunc(inputs, func(f store.File) bool { return publish.IsPart(folder, f.Path) }); i >= 0 {
		return fmt.Errorf("cannot write to %s: %s is one of the inputs", folder, inputs[i].Name)
	}
	if publish.IsPart(folder, p.Rejects) {
		return fault.Configf("{rejects} names a file that would pass for a part of the output")
	}
	if dryRun {
		return nil
	}
	if err := store.MakeFolder(folder); err != nil {
		return err
	}
	p.Output = publish.SuccessFile(folder)
	if err := tryOutputs(ctx, p, inputs, dryRun); err != nil {
		return err
	}
	return store.RemoveIfThere(ctx, p.Output)
}

func (f *Files) list(ctx context.Context, table spec.Table) ([]store.File, error) {
	s := f.Target.Spec
	found, err := listing.Find(ctx, s.Typed.Trace, s.Typed.Inputs(table), input.NewOptions(s, table))
	if errors.Is(err, store.ErrNoTable) && table == spec.Jobs && s.Endings() == datatypes.AnyJob {
		return nil, nil
	}
	f.Target.Warnings = append(f.Target.Warnings, found.Warnings...)
	for why, n := range found.Skipped {
		f.Target.SkippedFiles[why] += n
	}
	for i := range found.Files {
		found.Files[i].Rank = int64(i)
	}
	return found.Files, err
}

func tryOutputs(ctx context.Context, p spec.Paths, inputs []store.File, dryRun bool) error {
	if p.Output != "" && p.Rejects != "" && !store.IsStream(p.Output) && store.Same(p.Output, p.Rejects) {
		return fmt.Errorf("cannot write %s: it is also the output", p.Rejects)
	}
	for _, output := range []string{p.Output, p.Rejects} {
		var err error
		switch {
		case output == "":
		case !store.IsStream(output) && slices.ContainsFunc(inputs, func(f store.File) bool { return store.Same(f.Path, output) }):
			err = fmt.Errorf("cannot write %s: it is one of the inputs", output)
		case dryRun:
			err = store.CheckWithoutWriting(output)
		default:
			err = store.CheckWritable(ctx, output)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
