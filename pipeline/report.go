package pipeline

import (
	"context"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/question/report"
)

// RunReport writes one HTML page about the selected jobs, which needs no network.
func RunReport(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return RunReportBy(ctx, c, "")
}

// RunReportBy is [RunReport] with the charts split by priority, class, user or outcome, or by nothing.
func RunReportBy(ctx context.Context, c Config, key string) (*datatypes.Summary, error) {
	return ask(ctx, c, c.query(), report.Question{By: key})
}
