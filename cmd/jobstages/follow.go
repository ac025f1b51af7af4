package main

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/pipeline"
	"example.com/jobstages/pipeline/runner"
)

func followCommand(con console) *cli.Command {
	c := pipeline.FollowConfig{Runner: pipeline.Runner{Name: runner.Prism}}
	var d diagnostics
	return &cli.Command{
		Name: "follow", Usage: "Runs the main job as a stream, over arriving files or Kafka topics",
		Description: "A job's largest line is its result. Ctrl-C writes what is pending.",
		UsageText:   "--trace incoming --output results",
		Flags:       slices.Concat(followFlags(&c), runnerFlags(&c.Runner, "prism (default), or flink, which keeps checkpoints"), d.flags()),
		Action: func(ctx context.Context, _ *cli.Command) error {
			if err := c.Check(); err != nil {
				return err
			}
			line := &statusLine{con: con, quiet: d.quiet, terminal: canRedraw(con.err) && !d.verbose}
			c.OnStatus, c.Runner.Notes, c.Runner.Quiet = line.show, notesTo(line.notef), d.quiet
			defer context.AfterFunc(ctx, func() { line.notef("jobstages: stopping; interrupt again to quit at once\n") })()
			return d.around(func() error {
				if err := startPrism(&c.Runner); err != nil {
					return err
				}
				status, err := pipeline.Follow(ctx, c)
				line.finish(status)
				return err
			})
		},
	}
}

func followFlags(c *pipeline.FollowConfig) []cli.Flag {
	// A batch call's --format and --dedup are taken where they ask for what follow does anyway.
	format := &cli.StringFlag{Name: "format", Hidden: true, Validator: only("tuple", "follow writes only tuple")}
	dedup := &cli.BoolFlag{Name: "dedup", Hidden: true, Validator: only(true, "follow always drops repeats")}
	return append(inputFlags(&c.Trace, &c.TaskInputs, &c.JobInputs, &c.TraceYear, &c.Layout), format, dedup,
		valueFlag(&c.KafkaConfig, "kafka_config FILE", "TLS and SASL for inputs that are kafka://HOST:PORT/TOPIC", notEmpty),
		valueFlag(&c.Output, "output DIR", "the folder for results-*.txt and _status.json", parseOutput),
		gapFlag(&c.Gap),
		valueFlag(&c.EndedBy, "ended_by LIST", "out of finish (default), fail, kill, lost", datatypes.ParseEndings),
		valueFlag(&c.DedupRange, "dedup_range 1d", "how far behind a row may be, to count or be a repeat", parseWait),
		valueFlag(&c.ForgetAfter, "forget_after 35d", "how long, in trace time, a silent job is remembered", parseGap),
		valueFlag(&c.Settle, "settle 1s", "how long a file must stay unchanged before it is read", parseWait),
		valueFlag(&c.StopWhenIdle, "stop_when_idle D", "after this long with nothing new, flush and exit", parseWait),
		rejectsFlag(&c.Rejects),
	)
}

func only[T comparable](allowed T, otherwise string) func(T) error {
	return func(value T) error {
		if value != allowed {
			return errors.New(otherwise)
		}
		return nil
	}
}
