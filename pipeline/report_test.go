package pipeline

import (
	"context"
	"errors"
	"strings"
	"testing"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/sample"
	"example.com/jobstages/internal/testenv"
)

func reportBy(key string) batchFunc {
	return func(ctx context.Context, c Config) (*datatypes.Summary, error) { return RunReportBy(ctx, c, key) }
}

func slurmConfig(t *testing.T) Config {
	return Config{TaskInputs: []string{testenv.WriteFile(t, t.TempDir(), "sacct.txt", `JobID|User|Submit
1|ada|2024-03-01T09:00:00
2|ada|2024-03-01T09:05:00
3|=1+<b>|2024-03-01T12:00:00
4|ada|2024-03-02T10:00:00
`)}}
}

func TestASplitReportIsTheSameOnEachRunner(t *testing.T) {
	c := Config{TaskInputs: []string{sample.Tasks}, JobInputs: []string{sample.Jobs}, EndedBy: datatypes.AnyJob}
	want, _ := outputOf(t, reportBy("user"), c)
	if !strings.Contains(want, "Colour key: by user") {
		t.Error("the page is not split")
	}
	c.Runner.Name = "prism"
	got, _ := outputOf(t, reportBy("user"), c)
	sameLines(t, "the page on Prism", want, got)
}

func TestAReportSaysWhenItCannotSplit(t *testing.T) {
	page, summary := outputOf(t, reportBy("priority"), slurmConfig(t))
	if len(summary.Warnings) != 1 || !strings.Contains(page, "the input gives no user its priority, so --by splits nothing") {
		t.Errorf("the page lacks the warning, or the summary does: %q", summary.Warnings)
	}
	if _, err := RunReportBy(t.Context(), slurmConfig(t), "colour"); !errors.Is(err, ErrConfig) {
		t.Errorf("an unknown key gave %v", err)
	}
}
