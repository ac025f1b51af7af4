package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/paths"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/question/explain"
	"example.com/jobstages/internal/question/joblist"
	"example.com/jobstages/internal/question/report"
	"example.com/jobstages/internal/question/results"
	"example.com/jobstages/internal/question/sessions"
	"example.com/jobstages/internal/question/stagelist"
	"example.com/jobstages/internal/question/submits"
	"example.com/jobstages/internal/question/sweep"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// Run finds the largest stage of each selected job, and writes the results sorted by job. If it fails or
// ctx ends, an earlier output stays as it was.
//
// The summary is nil if the job was handed to a runner but not waited for, as with a Dataflow template.
func Run(ctx context.Context, c Config) (*datatypes.Summary, error) {
	s, err := c.parseFor("run", "by", "top", "plan")
	if err != nil {
		return nil, err
	}
	if c.Plan != Literal {
		return tabulate(ctx, c, s, results.Question{})
	}
	return c.launch(ctx, s, results.Question{}.Needs, func(root beam.Scope, f *batch.Files) error {
		_, err := c.Plan.build(root, f)
		return err
	})
}

// RunStages writes every stage of every selected job, as CSV by default. The input must have the task
// index. In all else it is like [Run].
func RunStages(ctx context.Context, c Config) (*datatypes.Summary, error) {
	s, err := c.parseFor("stages", "by", "measure", "top", "dates", "detail")
	if err != nil {
		return nil, err
	}
	return tabulate(ctx, c, s, stagelist.Question{Detail: c.Detail})
}

// RunJobs writes a row for each selected job, with its attributes, times, outcome, task events and stages,
// as CSV by default. In all else it is like [Run].
func RunJobs(ctx context.Context, c Config) (*datatypes.Summary, error) {
	s, err := c.parseFor("jobs", "by", "measure", "top", "dates")
	if err != nil {
		return nil, err
	}
	return tabulate(ctx, c, s, joblist.Question{})
}

// RunSubmits writes each SUBMIT of a selected job with its stage, as CSV by default, and with the columns
// keep of the task table at the end. In all else it is like [Run].
func RunSubmits(ctx context.Context, c Config, keep ...string) (*datatypes.Summary, error) {
	if slices.Contains(keep, "") {
		return nil, fault.Configf("{keep} has an empty name")
	}
	s, err := c.parseFor("submits", "by", "dates")
	if err != nil {
		return nil, err
	}
	return tabulate(ctx, c, s, submits.Question{Keep: keep})
}

// RunSessions writes a row for each session of a batch system's log, the highest peak first, as CSV by default.
// In all else it is like [Run].
func RunSessions(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return c.runSessions(ctx, "sessions")
}

// RunUsers is [RunSessions] with a row for each user.
func RunUsers(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return c.runSessions(ctx, "users")
}

func (c Config) runSessions(ctx context.Context, command string) (*datatypes.Summary, error) {
	c.EndedBy = 0 // Every user is selected.
	if len(c.TaskInputs) == 0 && !c.Slurm && c.Trace == "" {
		return nil, fault.Configf("%s needs a scheduler's log, or {slurm}", command)
	}
	s, err := c.parseFor(command, "by", "measure", "top", "dates", "sort", "definition")
	if err != nil {
		return nil, err
	}
	if s.InParts() && c.Sort != "" {
		return nil, fault.Configf("{sort} cannot go with an {output} in parts, each of which has only some of the rows")
	}
	s.BatchLogOnly = true
	definition := cmp.Or(spec.Definition(c.Definition), spec.Arrival)
	return tabulate(ctx, c, s, sessions.Question{Users: command == "users", Definition: definition, Sort: c.Sort, Measures: s.Measures})
}

// RunSweep is [Run] for each of gaps in place of c.Gap, from one read of the input. It writes CSV by
// default, and fills in the summary's Gaps.
func RunSweep(ctx context.Context, c Config, gaps ...time.Duration) (*datatypes.Summary, error) {
	if len(gaps) == 0 {
		return nil, fault.Configf("sweep needs {gaps}, such as 1m,10m,1h")
	}
	c.Gap = slices.Min(gaps)
	if c.Gap < time.Microsecond {
		return nil, fault.Configf("%v in {gaps} is less than 1µs", c.Gap)
	}
	s, err := c.parseFor("sweep", "by", "summary")
	if err != nil {
		return nil, err
	}
	ascending := make([]datatypes.Micros, len(gaps))
	for i, gap := range gaps {
		ascending[i] = datatypes.MicrosOf(gap)
	}
	slices.Sort(ascending)
	return ask(ctx, c, s, sweep.Question{Gaps: slices.Compact(ascending), Summary: c.Summary})
}

// RunExplain writes, for people to read, one job's stages and job events, and why [Run] gives it a line
// or none. The job is given as the output has it: by its ID, or by its name. One that is not in the
// input is no error.
func RunExplain[Job datatypes.JobID | int | string](ctx context.Context, c Config, job Job) (*datatypes.Summary, error) {
	s, err := c.parseFor("explain")
	if err != nil {
		return nil, err
	}
	return ask(ctx, c, s, explain.Question{Job: fmt.Sprint(job)})
}

// RunReport writes one HTML page about the selected jobs, which needs no network. With c.By, it draws each
// value as a group. On a trace, a single priority, class, user or outcome there groups whole jobs.
func RunReport(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return RunReportWithCharts(ctx, c, "")
}

// RunReportWithCharts is [RunReport], and also writes each chart's data as a CSV file in the folder dir.
func RunReportWithCharts(ctx context.Context, c Config, dir string) (*datatypes.Summary, error) {
	q := report.Question{Charts: paths.Abs(dir)}
	s, err := c.parseFor("report", "by")
	if err := cmp.Or(err, c.checkRunner(s, dir), q.Check(s), fault.Config(c.runner().Check(false))); err != nil {
		return nil, err
	}
	if dir != "" && !c.Runner.Dataflow.DryRun {
		if err := report.MakeFolder(ctx, dir); err != nil {
			return nil, err
		}
	}
	return c.launch(ctx, s, q.Needs, func(root beam.Scope, f *batch.Files) error {
		folded(root, f, q.For(ctx, f))
		return nil
	})
}

// tabulate is [ask] for a table, which may go to a folder.
func tabulate[Q question.Tabular[E], E any](ctx context.Context, c Config, s spec.Spec, q Q) (*datatypes.Summary, error) {
	if !s.InParts() {
		return ask(ctx, c, s, q)
	}
	if err := q.Check(s); err != nil {
		return nil, err
	}
	c.inParts = true
	return c.launch(ctx, s, q.Needs, func(root beam.Scope, f *batch.Files) error {
		jobs, stats := joined(root, f)
		question.WriteParts(root, f, q, jobs, stats)
		return nil
	})
}

// ask runs a question on the folded graph.
func ask[Q question.Question[E], E any](ctx context.Context, c Config, s spec.Spec, q Q) (*datatypes.Summary, error) {
	if err := q.Check(s); err != nil {
		return nil, err
	}
	return c.launch(ctx, s, q.Needs, func(root beam.Scope, f *batch.Files) error {
		folded(root, f, q)
		return nil
	})
}
