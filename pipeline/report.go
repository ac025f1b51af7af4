package pipeline

import (
	"cmp"
	"context"
	"errors"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/question/report"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
)

// RunReport writes one HTML page about the selected jobs, which needs no network. With c.By, it draws each
// value as a group. On a trace, a single priority, class, user or outcome there groups whole jobs.
func RunReport(ctx context.Context, c Config) (*datatypes.Summary, error) {
	return RunReportWithCharts(ctx, c, "")
}

// RunReportBy is [RunReport] with key, unless it is empty, as the first of c.By.
func RunReportBy(ctx context.Context, c Config, key string) (*datatypes.Summary, error) {
	if key != "" {
		c.By = append([]string{key}, c.By...)
	}
	return RunReport(ctx, c)
}

// RunReportWithCharts is [RunReport], and also writes each chart's data as a CSV file in the folder dir.
func RunReportWithCharts(ctx context.Context, c Config, dir string) (*datatypes.Summary, error) {
	q := report.Question{Charts: store.Abs(dir)}
	query := c.query()
	settings := c.files().Settings(query)
	if err := cmp.Or(c.takesOnly("report", "by"), c.Check(), q.Check(settings)); err != nil {
		return nil, err
	}
	if dir != "" && !store.IsRemote(dir) && !c.runner().Can().LocalFiles {
		return nil, fault.Configf("{charts} %s is a local path, which the workers of {runner} %s cannot reach; use a gs:// address", dir, c.Runner.Name)
	}
	if dir != "" && !c.Runner.Dataflow.DryRun {
		if err := report.MakeFolder(ctx, dir); err != nil {
			return nil, err
		}
	}
	if len(c.By) == 1 && report.GroupsWholeJobs(ctx, settings, c.By[0]) {
		q.By = c.By[0]
		query.By = nil
	}
	query.Measures = report.Measures
	summary, err := ask(ctx, c, query, q)
	if len(c.By) > 0 && errors.Is(err, columns.ErrNoColumn) {
		err = fault.Config(err) // Scripts know an unknown key of the report as a wrong call.
	}
	return summary, err
}
