package pipeline

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/explain"
	"example.com/jobstages/internal/question/joblist"
	"example.com/jobstages/internal/question/results"
	"example.com/jobstages/internal/question/stagelist"
	"example.com/jobstages/internal/question/submits"
	"example.com/jobstages/internal/question/sweep"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

// Run finds the largest stage of each selected job, and writes the results sorted by job. If it fails or
// ctx ends, an earlier output stays as it was.
//
// The summary is nil if the job was handed to a runner but not waited for, as with a Dataflow template.
func Run(ctx context.Context, c Config) (*datatypes.Summary, error) {
	if err := cmp.Or(c.takesOnly("run", "by", "top"), results.Question{}.Check(c.files().Settings(c.query()))); err != nil {
		return nil, err
	}
	return launch(ctx, c, c.query(), func(s beam.Scope, f *traceio.Files) error {
		_, err := c.Plan.build(s, f)
		return err
	})
}

// RunStages writes every stage of every selected job, as CSV by default. The input must have the task
// index. In all else it is like [Run].
func RunStages(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return runStages(ctx, c, stagelist.Question{})
}

// RunStagesInDetail is [RunStages] with the column new_tasks.
func RunStagesInDetail(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return runStages(ctx, c, stagelist.Question{Detail: true})
}

func runStages(ctx context.Context, c Config, q stagelist.Question) (*datatypes.Summary, error) {
	query := c.query()
	query.NeedTasks = true
	return ask(ctx, c, query, q)
}

// RunJobs writes a row for each selected job, with its attributes, times, outcome, task events and stages,
// as CSV by default. In all else it is like [Run].
func RunJobs(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return ask(ctx, c, c.query(), joblist.Question{})
}

// RunSubmits writes each SUBMIT of a selected job with its stage, as CSV by default, and with the columns
// keep of the task table at the end. In all else it is like [Run].
func RunSubmits(ctx context.Context, c Config, keep ...string) (*datatypes.Summary, error) {
	if err := c.takesOnly("submits", "by", "dates"); err != nil {
		return nil, err
	}
	return ask(ctx, c, c.query(), submits.Question{Keep: keep})
}

// RunSweep is [Run] for each of gaps in place of c.Gap, from one read of the input. It writes CSV by
// default, and fills in the summary's Gaps.
func RunSweep(ctx context.Context, c Config, gaps ...time.Duration) (*datatypes.Summary, error) {
	return runSweep(ctx, c, gaps, false)
}

// RunSweepSummary is [RunSweep] with one row for each gap.
func RunSweepSummary(ctx context.Context, c Config, gaps ...time.Duration) (*datatypes.Summary, error) {
	return runSweep(ctx, c, gaps, true)
}

func runSweep(ctx context.Context, c Config, gaps []time.Duration, summary bool) (*datatypes.Summary, error) {
	if err := c.takesOnly("sweep", "by"); err != nil {
		return nil, err
	}
	if len(gaps) == 0 {
		return nil, fault.Configf("sweep needs {gaps}, such as 1m,10m,1h")
	}
	query := c.query()
	query.Gap = slices.Min(gaps)
	if query.Gap < time.Microsecond {
		return nil, fault.Configf("%v in {gaps} is less than 1µs", query.Gap)
	}
	ascending := make([]datatypes.Micros, len(gaps))
	for i, gap := range gaps {
		ascending[i] = datatypes.MicrosOf(gap)
	}
	slices.Sort(ascending)
	return ask(ctx, c, query, sweep.Question{Gaps: slices.Compact(ascending), Summary: summary})
}

// RunExplain writes, for people to read, one job's stages and job events, and why [Run] gives it a line
// or none. A job that is not in the input is no error.
func RunExplain(ctx context.Context, c Config, job datatypes.JobID) (*datatypes.Summary, error) {
	return RunExplainNamed(ctx, c, strconv.FormatInt(int64(job), 10))
}

// RunExplainNamed is [RunExplain] for a job as the output calls it: by its name, or by its ID in digits.
func RunExplainNamed(ctx context.Context, c Config, job string) (*datatypes.Summary, error) {
	if err := c.takesOnly("explain"); err != nil {
		return nil, err
	}
	return ask(ctx, c, c.query(), explain.Question{Job: job})
}

// ask runs a question other than the main job.
func ask[Q question.Question[E], E any](ctx context.Context, c Config, query stages.Query, q Q) (*datatypes.Summary, error) {
	if c.Plan == Literal {
		return nil, fault.Configf("{plan} literal is for the main job only")
	}
	query = q.Needs(query)
	if err := q.Check(c.files().Settings(query)); err != nil {
		return nil, err
	}
	return launch(ctx, c, query, func(s beam.Scope, f *traceio.Files) error {
		folded(s, f, q)
		return nil
	})
}
