package pipeline

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/pipeline/runner"
)

func TestTheRunnersWordAloneIsNoSuccess(t *testing.T) {
	for _, summaryFile := range []string{"", filepath.Join(t.TempDir(), "summary")} {
		l := batch.Launch{Link: launcher.New(), SummaryFile: summaryFile}
		if _, err := (Config{}).conclude(t.Context(), l, nil); err == nil || !strings.Contains(err.Error(), "reported success, but") {
			t.Errorf("with no summary: %v", err)
		}
		cause := l.Link.Fail(t.Context(), errors.New("a bad row"))
		if _, err := (Config{}).conclude(t.Context(), l, nil); !errors.Is(err, cause) {
			t.Errorf("with an error that the runner lost: %v", err)
		}
		l.Link.Close()
	}
}

func TestABadRowIsAValue(t *testing.T) {
	file := testenv.Testdata(t, "broken/blank-job-id.csv")
	for _, name := range []string{"direct", "prism"} {
		_, err := Run(t.Context(), Config{TaskInputs: []string{file}, JobInputs: []string{testenv.Testdata(t, "rules/job_events.csv")}, Runner: runner.Runner{Name: name}})
		if e, ok := errors.AsType[*Error](err); !ok || e.File != file || e.Line != 5 {
			t.Errorf("%s: %#v", name, err)
		}
	}
}
