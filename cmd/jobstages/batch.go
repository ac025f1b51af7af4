package main

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/internal/input/sample"
	"example.com/jobstages/internal/sdk/fault"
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
		parent.Name, parent.Usage = "demo", "Runs a command on a built-in, made-up trace: 64 jobs over one day"
	}
	for _, ask := range questions {
		parent.Commands = append(parent.Commands, ask(new(batchCall)).command(con, demo))
	}
	return parent
}

func (q question) command(con console, demo bool) *cli.Command {
	c := q.call
	var input []cli.Flag
	if demo {
		c.TaskInputs, c.JobInputs = []string{sample.Tasks}, []string{sample.Jobs}
	} else {
		input = inputFlags(&c.Trace, &c.TaskInputs, &c.JobInputs, &c.TraceYear, &c.Layout)
		q.example = "--trace clusterdata-2011-2 " + q.example
	}
	return &cli.Command{
		Name: q.name, Usage: q.usage, Description: q.more, UsageText: q.example,
		Flags: slices.Concat(input, q.flags, whereFlags(&c.Where, &c.JobWhere), []cli.Flag{
			valueFlag(&c.Output, "output FILE", "where the result goes (default: standard output)", parseOutput),
			endedByFlag(&c.EndedBy),
		}, category(readingCategory,
			valueFlag(&c.from, "from T", "only rows from T on: a duration (2d) or a date-time", notEmpty),
			valueFlag(&c.to, "to T", "only rows before T", notEmpty),
			switchFlag(&c.Dedup, "dedup", "count a repeated event once (on for batch logs)"),
			switchFlag(&c.AllowMissingParts, "allow_missing_parts", "go on though numbered parts have a hole"),
			rejectsFlag(&c.Rejects),
		), runnerFlags(&c.Runner, "direct (default), prism, flink or dataflow"), c.flags()),
		Action: func(ctx context.Context, cmd *cli.Command) error {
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
