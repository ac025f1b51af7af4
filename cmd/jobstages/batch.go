package main

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/internal/input/sample"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/words"
	"example.com/jobstages/pipeline"
)

// batchCall is a call of a command that reads its input once and writes one output, as its flags fill it in.
type batchCall struct {
	pipeline.Config
	diagnostics
	timeRange
}

// batchCommands returns the main job's command, with each question as a command under it. For the demo,
// they read the built-in sample.
func batchCommands(con console, demo bool) *cli.Command {
	parent := askLargest(new(batchCall)).command(con, demo)
	parent.Usage = "Finds the stages of the jobs in a cluster's event log"
	if demo {
		parent.Name, parent.Usage = "demo", "Runs a command on a built-in, made-up trace or batch log"
	}
	for _, ask := range questions {
		parent.Commands = append(parent.Commands, ask(new(batchCall)).command(con, demo))
	}
	return parent
}

func (q question) command(con console, demo bool) *cli.Command {
	c := q.call
	var input []cli.Flag
	var logs []cli.Argument
	switch {
	case demo && q.ofBatchLog:
		c.TaskInputs, q.example = []string{sample.BatchLog}, "--top 5"
	case demo:
		c.TaskInputs, c.JobInputs = []string{sample.Tasks}, []string{sample.Jobs}
	case q.ofBatchLog:
		input = append(hidden(inputFlags(&c.Trace, &c.TaskInputs, &c.JobInputs, &c.TraceYear, &c.Layout), "trace", "task_input", "job_input"), slurmFlag(&c.Slurm))
		logs = []cli.Argument{&cli.StringArgs{Name: "LOG", Max: -1}}
	default:
		input = append(inputFlags(&c.Trace, &c.TaskInputs, &c.JobInputs, &c.TraceYear, &c.Layout), category(readingCategory, slurmFlag(&c.Slurm))...)
		q.example = "--trace clusterdata-2011-2 " + q.example
	}
	flags := slices.Concat(input, q.flags, whereFlags(&c.Where, &c.JobWhere), []cli.Flag{
		valueFlag(&c.Output, "output FILE", "in place of standard output; DIR/ for a table in parts", parseOutput),
		endedByFlag(&c.EndedBy),
	}, category(readingCategory,
		valueFlag(&c.from, "from T", "only rows from T on: a duration (2d) or a date-time", notEmpty),
		valueFlag(&c.to, "to T", "only rows before T", notEmpty),
		switchFlag(&c.Dedup, "dedup", "count a repeated event once (on for batch logs)"),
		rejectsFlag(&c.Rejects),
	), category("For Google's traces",
		switchFlag(&c.AllowMissingParts, "allow_missing_parts", "go on though numbered parts have a hole"),
	), runnerFlags(&c.Runner, "direct (default), prism, flink or dataflow"), c.flags())
	if q.ofBatchLog {
		hidden(flags, "ended_by", "job_where", "job_columns", "event_types", "trace_year", "allow_missing_parts")
	}
	return &cli.Command{
		Name: q.name, Usage: q.usage, Description: q.more, UsageText: q.example, Flags: flags, Arguments: logs,
		Action: func(ctx context.Context, cmd *cli.Command) error {
			c.TaskInputs = append(c.TaskInputs, cmd.StringArgs("LOG")...)
			if c.Output == "" && words.IsTerminal(con.out) {
				c.suitTerminal(q)
			}
			c.KeepRepeats = cmd.IsSet("dedup") && !c.Dedup
			if err := c.resolve(&c.Config); err != nil {
				return err
			}
			switch {
			case c.Output == "" && q.page && canRedraw(con.out) && cmd.IsSet("charts"):
				c.Output = os.DevNull
			case c.Output == "" && q.page && canRedraw(con.out):
				return fault.Configf("the report is an HTML page; name a file for it with --output")
			}
			if err := con.checkFormat(c.Output, c.Format); err != nil {
				return err
			}
			return c.around(func() error { return q.answer(ctx, con) })
		},
	}
}

// suitTerminal has a table for people fit on a screen, unless the call says how many rows it wants.
func (c *batchCall) suitTerminal(q question) {
	const screenRows = 20
	if q.ofBatchLog && c.Format == "" {
		c.Format = string(spec.Aligned)
	}
	if c.Top == 0 {
		c.Shown = screenRows
	}
}

func (q question) answer(ctx context.Context, con console) error {
	c, started := q.call, time.Now()
	bar := newProgressBar(con, !c.quiet && !c.verbose)
	c.Progress, c.Writer = bar.update, bar.before(con.results(ctx))
	c.Runner.Notes, c.Runner.Quiet = notesTo(con.notef), c.quiet
	summary, err := q.run(ctx, c.Config)
	bar.remove()
	if err == nil && summary != nil {
		con.notef("%s", summaryPrinter{summary, c.Config, q.prose}.text(c.quiet, time.Since(started)))
	}
	return err
}
