package traceio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/listing"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
	"example.com/jobstages/transforms/stages"
)

// Files is a graph's input, listed, and its output, tried.
type Files struct {
	// Query is the one to give to every step. Without a job table it selects every job.
	Query stages.Query

	spec        spec.Spec
	params      Params
	tasks, jobs []fileGroup
	reader      reader
	target      publish.Target
}

// Launch is what package pipeline adds to a graph that it runs itself. A graph in your own pipeline has none.
type Launch struct {
	Link launcher.Link
	// SummaryFile, if set, takes the summary to a launcher in another process.
	SummaryFile string
	// DryRun means that nothing may be written.
	DryRun bool
	// Progress, if set, is told how many of the input's stored bytes have been read in this process.
	Progress func(done, total int64)
}

// Open lists the input, and refuses what would otherwise fail, or do harm, after all the reading.
func Open(ctx context.Context, p Params, q stages.Query) (*Files, error) {
	return Launch{}.Open(ctx, p, q)
}

// Open is [Open] for a graph with a launcher.
func (l Launch) Open(ctx context.Context, p Params, q stages.Query) (*Files, error) {
	if err := cmp.Or(p.Check(), fault.Config(q.Check()), checkBounded(slices.Concat(p.TaskInputs, p.JobInputs, []string{p.Trace})...)); err != nil {
		return nil, err
	}
	s, _ := p.spec(q)
	f := &Files{Query: q, spec: s, params: p, target: publish.Target{
		Link: l.Link, SummaryFile: l.SummaryFile, Output: store.Abs(p.Output), Rejects: store.Abs(p.Rejects),
		Gap: q.StageGap(), Named: s.NamesJobs(), From: p.From, To: p.To, Dates: p.Dates,
		SkippedFiles: map[string]int64{},
		NeedBatchLog: p.Trace == "" && len(p.JobInputs) == 0 && q.EndedBy != datatypes.AnyJob,
	}}
	taskFiles, err := f.list(ctx, spec.Tasks, p.TaskInputs)
	if err != nil && f.target.NeedBatchLog {
		return nil, fault.Errorf("%w; also, %w", publish.ErrNoJobTable, err)
	} else if err != nil {
		return nil, err
	}
	jobFiles, err := f.list(ctx, spec.Jobs, p.JobInputs)
	if err != nil {
		return nil, err
	}
	if f.target.NeedBatchLog {
		f.Query.EndedBy = datatypes.AnyJob
		if q.EndedBy != 0 {
			f.target.Warnings = append(f.target.Warnings, fault.Messagef("{ended_by} has no effect on a batch system's log, in which every user is selected"))
		}
	}

	if len(p.JobWhere) > 0 && len(jobFiles) == 0 {
		return nil, fault.Configf("{job_where} needs a job table")
	}

	f.tasks, f.jobs = group(taskFiles, p.Workers, p.FilesPerReader), group(jobFiles, p.Workers, p.FilesPerReader)
	f.reader = reader{
		Link: l.Link, Query: f.Query, Spread: p.Workers > 0, SeesAll: len(f.tasks) == 1 && p.Workers == 0,
		SpillAt: cmp.Or(p.SpillAt, job.SpillAt),
		Options: input.Options{
			Spec: s, Needs: input.Needs{NegativeTimes: true}, KeepGoing: p.Rejects != "", NeedBatchLog: f.target.NeedBatchLog,
		},
	}
	all := slices.Concat(taskFiles, jobFiles)
	meter := launcher.Local[progress](l.Link)
	meter.report = l.Progress
	for _, file := range all {
		meter.total += file.Size
	}
	return f, f.tryOutputs(ctx, all, l.DryRun)
}

func (f *Files) settings() question.Settings { return f.params.Settings(f.Query) }

func (f *Files) list(ctx context.Context, table spec.Table, patterns []string) ([]store.File, error) {
	found, err := listing.Find(ctx, f.params.Trace, patterns, input.Options{Spec: f.spec, Needs: input.Needs{Table: table, NegativeTimes: true}})
	if errors.Is(err, store.ErrNoTable) && table == spec.Jobs && f.Query.EndedBy == datatypes.AnyJob {
		return nil, nil
	}
	f.target.Warnings = append(f.target.Warnings, found.Warnings...)
	for why, n := range found.Skipped {
		f.target.SkippedFiles[why] += n
	}
	return found.Files, err
}

func (f *Files) tryOutputs(ctx context.Context, inputs []store.File, dryRun bool) error {
	p := f.params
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
