package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/internal/spec"
	"example.com/jobstages/pipeline"
)

func collectCommand(con console) *cli.Command {
	var c pipeline.CollectConfig
	return &cli.Command{
		Name: "collect", Usage: "Prints a table of follow's output folder as it now stands",
		UsageText: "--input bursts --table alerts",
		Flags: []cli.Flag{
			valueFlag(&c.Input, "input DIR", "the folder that follow has as its --output", notEmpty),
			valueFlag(&c.Table, "table NAME", "results (default), stages or alerts", spec.ParseEmit),
			valueFlag(&c.Output, "output FILE", "in place of standard output", parseOutput),
			valueFlag(&c.Format, "format FORMAT", "tuple, csv, jsonl, parquet or table", notEmpty),
			switchFlag(&c.Dates, "dates", "write times as dates"),
			valueFlag(&c.TimeZone, "time_zone NAME", "for those, if not the one that follow had", notEmpty),
		},
		Action: func(ctx context.Context, _ *cli.Command) error {
			if err := con.checkFormat(c.Output, c.Format); err != nil {
				return err
			}
			c.Writer = con.results(ctx)
			return pipeline.Collect(ctx, c)
		},
	}
}
