package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/internal/spec"
	"example.com/jobstages/pipeline"
	"example.com/jobstages/pipeline/runner"
)

func followCommand(con console) *cli.Command {
	c := pipeline.FollowConfig{Runner: runner.Runner{Name: runner.Prism}}
	var d diagnostics
	var printRows bool
	return &cli.Command{
		Name: "follow", Usage: "Runs the main job as a stream, over arriving files or Kafka topics",
		Description: "collect prints its tables. Ctrl-C writes what is pending. help flags has more.",
		UsageText:   "--trace incoming --output results",
		Flags:       slices.Concat(followFlags(&c, &printRows), runnerFlags(&c.Runner, "prism (default); flink or dataflow for recovery"), d.flags()),
		Action: func(ctx context.Context, _ *cli.Command) error {
			if printRows {
				c.Print = con.results(context.WithoutCancel(ctx)) // The final flush has rows too.
			}
			if !strings.HasPrefix(c.Webhook, "@") { // The line to resume with is kept in the checkpoint folder, and printed.
				c.Runner.Checkpoints.Command = withoutSecret(c.Runner.Checkpoints.Command, c.Webhook)
			}
			if err := c.Check(); err != nil {
				return err
			}
			line := &statusLine{con: con, quiet: d.quiet, terminal: canRedraw(con.err) && !d.verbose}
			c.OnStatus, c.Runner.Notes, c.Runner.Quiet = line.show, notesTo(line.notef), d.quiet
			defer context.AfterFunc(ctx, func() { line.notef("jobstages: stopping; interrupt again to quit at once\n") })()
			return d.around(func() error {
				_, err := pipeline.Follow(ctx, c)
				line.finish()
				return err
			})
		},
	}
}

func withoutSecret(args []string, secret string) (safe []string) {
	for _, arg := range args {
		if secret != "" {
			arg = strings.ReplaceAll(arg, secret, "YOUR_URL")
		}
		safe = append(safe, arg)
	}
	return safe
}

// followCategory holds the flags that only "help flags" describes.
const followCategory = "Further flags of follow"

func followFlags(c *pipeline.FollowConfig, printRows *bool) []cli.Flag {
	// A batch call's --dedup is taken where it asks for what follow does anyway.
	dedup := &cli.BoolFlag{Name: "dedup", Hidden: true, Validator: func(on bool) error {
		if !on {
			return errors.New("follow always drops repeats")
		}
		return nil
	}}
	return slices.Concat(inputFlags(&c.Trace, &c.TaskInputs, &c.JobInputs, &c.TraceYear, &c.Layout), []cli.Flag{
		dedup,
		slurmFlag(&c.Slurm),
		switchFlag(&c.Tail, "tail", "read plain files as they grow"),
		valueFlag(&c.Output, "output DIR", "the folder for the tables and _status.json", parseOutput),
		valueFlag(&c.Emit, "emit TABLES", "out of results (default), stages, alerts", spec.ParseEmit),
		valueFlag(&c.AlertRules, "alert_at RULES", "a stage's sizes or rates that raise an alert: 200/10m,2000", notEmpty),
		valueFlag(&c.Webhook, "webhook URL", "POST each alert there; @FILE for a file that holds it", notEmpty),
		switchFlag(printRows, "print", "also write each new row to standard output, as JSON"),
		gapFlag(&c.Gap),
	}, whereFlags(&c.Where, &c.JobWhere), category(followCategory,
		endedByFlag(&c.EndedBy),
		byFlag(&c.By),
		valueFlag(&c.MaxDelay, "max_delay D", "in a quiet log, move on to the wall clock less this", parseWait),
		valueFlag(&c.Poll, "poll 30s", "the time between two questions to Slurm", parseGap),
		valueFlag(&c.StopWhenIdle, "stop_when_idle D", "after this long with nothing new, flush and exit", parseWait),
		valueFlag(&c.Format, "format FORMAT", "tuple, csv or jsonl, for the folder's tables", notEmpty),
		valueFlag(&c.Publish, "publish TOPIC", "also send each new row to kafka://HOST:PORT/TOPIC", notEmpty),
		rejectsFlag(&c.Rejects),
		valueFlag(&c.KafkaConfig, "kafka_config FILE", "TLS and SASL for kafka:// addresses", notEmpty),
		valueFlag(&c.DedupRange, "dedup_range 1d", "how far behind a row may be (35d for a batch log)", parseWait),
		valueFlag(&c.ForgetAfter, "forget_after D", "forget a job that is silent this long, even if unended", parseGap),
		valueFlag(&c.Settle, "settle 1s", "how long a file must stay unchanged before it is read", parseWait),
	))
}
