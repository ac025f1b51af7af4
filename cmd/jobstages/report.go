package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/pipeline"
)

func askReport(c *batchCall) question {
	var key string
	return question{
		name: "report", usage: "Writes one HTML page of charts, which works offline", example: "--output report.html",
		flags: []cli.Flag{gapFlag(&c.Gap), valueFlag(&key, "by KEY", "split the charts by priority, class, user or outcome", notEmpty)},
		call:  c, prose: true, page: true, run: func(ctx context.Context, c pipeline.Config) (*datatypes.Summary, error) {
			return pipeline.RunReportBy(ctx, c, key)
		},
	}
}
