// Package runtest runs whole batch jobs, for the tests of the packages that they are made of.
package runtest

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline"
	"example.com/jobstages/pipeline/runner"
)

func init() { submit.SetVerbose(false) }

// Func is a batch job, such as pipeline.Run.
type Func func(context.Context, pipeline.Config) (*datatypes.Summary, error)

// OnLocalRunners runs a test on both runners. Only Prism notices what is not registered.
func OnLocalRunners(t *testing.T, test func(t *testing.T, r runner.Runner)) {
	for _, name := range []string{runner.Direct, runner.Prism} {
		t.Run(name, func(t *testing.T) { test(t, runner.Runner{Name: name}) })
	}
}

// Output runs a job that must succeed.
func Output(t *testing.T, run Func, c pipeline.Config) (string, *datatypes.Summary) {
	t.Helper()
	var output strings.Builder
	c.Writer = &output
	summary, err := run(t.Context(), c)
	testenv.Must(t, err)
	return output.String(), summary
}

// SameLines shows the lines in which two texts differ.
func SameLines(t *testing.T, what, want, got string) {
	t.Helper()
	if want != got {
		t.Errorf("%s (-want +got):\n%.2000s", what, cmp.Diff(strings.SplitAfter(want, "\n"), strings.SplitAfter(got, "\n")))
	}
}
