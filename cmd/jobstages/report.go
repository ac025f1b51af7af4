package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/pipeline"
)

func askReport(c *batchCall) question {
	var charts string
	return question{
		name: "report", usage: "Writes one HTML page of charts, which works offline", example: "--output report.html",
		flags: []cli.Flag{
			gapFlag(&c.Gap),
			funcFlag("by COLUMN", "draw each value as a group: any column, input or outcome", appendTo(&c.By)),
			valueFlag(&charts, "charts DIR", "also write each chart's data there, as CSV", notEmpty),
		},
		call: c, prose: true, page: true, run: func(ctx context.Context, c pipeline.Config) (*datatypes.Summary, error) {
			return pipeline.RunReportWithCharts(ctx, c, charts)
		},
	}
}
