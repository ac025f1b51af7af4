package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/digest"
	"example.com/jobstages/internal/output/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

var (
	errNoTuples = fault.Config(errors.New("--format tuple is for the main job only; use csv or jsonl"))
	errNoFormat = fault.Config(errors.New("--format is for tables only"))
)

// RunStages writes every stage of every selected job, as CSV by default. The input must have the task
// index. In all else it is like [Run].
func RunStages(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return runStages(ctx, c, false)
}

// RunStagesInDetail is [RunStages] with the column new_tasks.
func RunStagesInDetail(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return runStages(ctx, c, true)
}

func runStages(ctx context.Context, c Config, detail bool) (*datatypes.Summary, error) {
	if table.Format(c.Format) == table.Tuple {
		return nil, errNoTuples
	}
	q := c.query()
	q.Outcomes, q.Tasks, q.NeedTasks = true, true, true
	return runBatch(ctx, c, q, func(s beam.Scope, f *traceio.Files) {
		jobs, tallies := jobsWithStages(s, f)
		traceio.WriteStages(s, f, detail, jobs, tallies)
	})
}

// RunJobs writes a row for each selected job, with its attributes, times, outcome, task events and stages,
// as CSV by default. In all else it is like [Run].
func RunJobs(ctx context.Context, c Config) (*datatypes.Summary, error) {
	if table.Format(c.Format) == table.Tuple {
		return nil, errNoTuples
	}
	q := c.query()
	q.AllEvents, q.Attributes, q.Tasks = true, true, true
	return runBatch(ctx, c, q, func(s beam.Scope, f *traceio.Files) {
		jobs, tallies := jobsWithStages(s, f)
		traceio.WriteJobs(s, f, jobs, tallies)
	})
}

// RunSweep is [Run] for each of gaps in place of c.Gap, from one read of the input. It writes CSV by
// default, and fills in the summary's Gaps.
func RunSweep(ctx context.Context, c Config, gaps ...time.Duration) (*datatypes.Summary, error) {
	if table.Format(c.Format) == table.Tuple {
		return nil, errNoTuples
	}
	if len(gaps) == 0 {
		return nil, fault.Config(errors.New("sweep needs --gaps, such as 1m,10m,1h"))
	}
	q := c.query()
	if q.Gap = slices.Min(gaps); q.Gap < time.Microsecond {
		return nil, fault.Config(fmt.Errorf("%v in --gaps is less than 1µs", q.Gap))
	}
	ascending := make([]datatypes.Micros, len(gaps))
	for i, gap := range gaps {
		ascending[i] = datatypes.MicrosOf(gap)
	}
	slices.Sort(ascending)
	ascending = slices.Compact(ascending)
	return runBatch(ctx, c, q, func(s beam.Scope, f *traceio.Files) {
		jobs, tallies := jobsWithStages(s, f)
		traceio.WriteSweep(s, f, ascending, stages.Sweep(s, ascending, jobs), tallies)
	})
}

// RunExplain writes, for people to read, one job's stages and job events, and why [Run] gives it a line
// or none. A job that is not in the input is no error.
func RunExplain(ctx context.Context, c Config, job datatypes.JobID) (*datatypes.Summary, error) {
	return RunExplainNamed(ctx, c, strconv.FormatInt(int64(job), 10))
}

// RunExplainNamed is [RunExplain] for a job as the output calls it: by its name, or by its ID in digits.
func RunExplainNamed(ctx context.Context, c Config, job string) (*datatypes.Summary, error) {
	if c.Format != "" {
		return nil, errNoFormat
	}
	q := c.query()
	q.Jobs, q.AllEvents, q.Tasks = traceio.JobsCalled(job), true, true
	return runBatch(ctx, c, q, func(s beam.Scope, f *traceio.Files) {
		jobs, tallies := jobsWithStages(s, f)
		traceio.WriteExplanation(s, f, job, jobs, tallies)
	})
}

// RunReport writes one HTML page about the selected jobs, which needs no network.
func RunReport(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return RunReportBy(ctx, c, "")
}

// RunReportBy is [RunReport] with the charts split by priority, class, user or outcome, or by nothing.
func RunReportBy(ctx context.Context, c Config, key string) (*datatypes.Summary, error) {
	if c.Format != "" {
		return nil, errNoFormat
	}
	if err := digest.CheckBy(key); err != nil {
		return nil, asWrongCall(err)
	}
	q := c.query()
	q.AllEvents, q.Tasks, q.Pauses, q.Attributes = true, true, true, key != "" && key != "outcome"
	return runBatch(ctx, c, q, func(s beam.Scope, f *traceio.Files) {
		jobs, tallies := jobsWithStages(s, f)
		traceio.WriteReport(s, f, key, stages.Digest(s, f.Query, key, jobs), tallies)
	})
}
