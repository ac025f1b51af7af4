package submit_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/runner/submit"
)

func init() { beam.RegisterDoFn(&awaitFn{}) }

// awaitFn passes its element on once a file exists.
type awaitFn struct{ Path string }

func (f *awaitFn) ProcessElement(element []byte) ([]byte, error) {
	if !appears(f.Path, time.Minute) {
		return nil, errors.New("no failure came")
	}
	return element, nil
}

func appears(path string, within time.Duration) bool {
	for deadline := time.Now().Add(within); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return true
		}
	}
	return false
}

// onFailure is a log that calls a function when Prism has heard of a failed bundle, and has yet to fail the job.
type onFailure func()

func (f onFailure) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("aborting due to bundle error")) {
		f()
	}
	return len(line), nil
}

// Prism starts a step after a failure only if it loses a race. Holding up its log makes it lose.
func TestNoStepStartsAfterAFailureOnPrism(t *testing.T) {
	defer submit.SetVerbose(false)
	for name, c := range map[string]struct {
		job    submit.Portable
		writes bool
		wait   time.Duration
	}{
		"unguarded":        {submit.Portable{Retries: true}, true, time.Minute},
		"in this process":  {submit.Portable{}, false, time.Second / 2},
		"a worker process": {submit.Portable{Workers: submit.Workers{Type: "PROCESS"}}, false, time.Second / 2},
	} {
		dir := t.TempDir()
		failed, written := filepath.Join(dir, "failed"), filepath.Join(dir, "written")
		p, s := beam.NewPipelineWithRoot()
		beam.ParDo0(s, &stepFn{Path: os.DevNull, Fail: "row 7 is bad"}, beam.Impulse(s))
		beam.ParDo0(s, &stepFn{Path: written}, beam.Reshuffle(s, beam.ParDo(s, &awaitFn{Path: failed}, beam.Impulse(s))))

		wrote := false
		slog.SetDefault(slog.New(slog.NewTextHandler(onFailure(sync.OnceFunc(func() {
			if err := os.WriteFile(failed, nil, 0o600); err != nil {
				t.Error(err)
			}
			wrote = appears(written, c.wait)
		})), nil)))
		if err := c.job.Run(t.Context(), p); err == nil || !strings.Contains(err.Error(), "row 7 is bad") {
			t.Errorf("%s: got %v, want the failure's cause", name, err)
		}
		if wrote != c.writes {
			t.Errorf("%s: the writer ran after the failure: %v, want %v", name, wrote, c.writes)
		}
	}
}
