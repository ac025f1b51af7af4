package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/digest"
	"example.com/jobstages/internal/output/report"
	"example.com/jobstages/internal/output/table"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/transforms/stages"
	"example.com/jobstages/transforms/traceio"
)

var (
	errNoTuples = fault.Config(errors.New("--format tuple is for the main job only; use csv or jsonl"))
	errNoFormat = fault.Config(errors.New("--format is for tables only"))
)

// RunStages writes every stage of every selected job, as CSV or JSON Lines. The input must have the task
// index. In all else it is like [Run].
func RunStages(ctx context.Context, c Config) (*datatypes.Summary, error) {
	if c.format(table.CSV) == table.Tuple {
		return nil, errNoTuples
	}
	return runBatch(ctx, c, func(s beam.Scope, p *plan) {
		q := p.query()
		q.Outcomes, q.CountTasks, q.NeedTasks = true, true, true
		jobs, tallies := p.histories(s, q)
		traceio.WriteStages(s, p.target, p.format(table.CSV), q, jobs, tallies)
	})
}

// RunSweep is [Run] for each of gaps in place of c.Gap, from one read of the input. It writes CSV or JSON
// Lines, and fills in the summary's Gaps.
func RunSweep(ctx context.Context, c Config, gaps ...time.Duration) (*datatypes.Summary, error) {
	if c.format(table.CSV) == table.Tuple {
		return nil, errNoTuples
	}
	if len(gaps) == 0 {
		return nil, fault.Config(errors.New("sweep needs --gaps, such as 1m,10m,1h"))
	}
	ascending := make([]datatypes.Micros, len(gaps))
	for i, gap := range gaps {
		if ascending[i] = datatypes.MicrosOf(gap); gap < time.Microsecond {
			return nil, fault.Config(fmt.Errorf("%v in --gaps is less than 1µs", gap))
		}
	}
	slices.Sort(ascending)
	ascending = slices.Compact(ascending)
	return runBatch(ctx, c, func(s beam.Scope, p *plan) {
		q := p.query()
		q.Gap = ascending[0]
		jobs, tallies := p.histories(s, q)
		traceio.WriteSweep(s, p.target, p.format(table.CSV), ascending, stages.Sweep(s, ascending, jobs), tallies)
	})
}

// RunExplain writes, for people to read, one job's stages and job events, and why [Run] gives it a line
// or none. A job that is not in the input is no error.
func RunExplain(ctx context.Context, c Config, job datatypes.JobID) (*datatypes.Summary, error) {
	if c.Format != "" {
		return nil, errNoFormat
	}
	return runBatch(ctx, c, func(s beam.Scope, p *plan) {
		q := p.query()
		q.Job, q.CountTasks = &job, true
		jobs, tallies := p.histories(s, q)
		traceio.WriteExplanation(s, p.target, q, jobs, tallies)
	})
}

// RunReport writes one HTML page about the selected jobs, which needs no network.
func RunReport(ctx context.Context, c Config) (*datatypes.Summary, error) {
	if c.Format != "" {
		return nil, errNoFormat
	}
	return runBatch(ctx, c, func(s beam.Scope, p *plan) {
		settings := report.Settings{
			Params: digest.Params{Gap: p.gap()}, EndedBy: p.endedBy(), Dedup: p.Dedup, Year: p.TraceYear,
			Trace: p.Trace, TaskInputs: p.TaskInputs, JobInputs: p.JobInputs,
		}
		q := p.query()
		q.Gap, q.Outcomes, q.CountTasks, q.PerMinute = settings.FoldGap(), true, true, true
		jobs, tallies := p.histories(s, q)
		traceio.WriteReport(s, p.target, settings, stages.Digest(s, settings.Params, jobs), tallies)
	})
}
