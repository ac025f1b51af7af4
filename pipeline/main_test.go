package pipeline

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

func TestMain(m *testing.M) {
	submit.SetVerbose(false)
	os.Exit(m.Run())
}

// onLocalRunners runs a test on both runners. Only Prism notices what is not registered.
func onLocalRunners(t *testing.T, test func(t *testing.T, r runner.Runner)) {
	for _, name := range []string{"direct", "prism"} {
		t.Run(name, func(t *testing.T) { test(t, runner.Runner{Name: name}) })
	}
}

type batchFunc func(context.Context, Config) (*datatypes.Summary, error)

func stagesInDetail(ctx context.Context, c Config) (*datatypes.Summary, error) {
	c.Detail = true
	return RunStages(ctx, c)
}

func warningsOf(summary *datatypes.Summary) (lines string) {
	for _, m := range summary.Messages {
		lines += m.String() + "\n"
	}
	return lines
}

// outputOf runs a job that must succeed.
func outputOf(t *testing.T, run batchFunc, c Config) (string, *datatypes.Summary) {
	t.Helper()
	var output strings.Builder
	c.Writer = &output
	summary, err := run(t.Context(), c)
	testenv.Must(t, err)
	return output.String(), summary
}

func sameLines(t *testing.T, what, want, got string) {
	t.Helper()
	if want != got {
		t.Errorf("%s (-want +got):\n%.2000s", what, cmp.Diff(strings.SplitAfter(want, "\n"), strings.SplitAfter(got, "\n")))
	}
}
