package traceio

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/stages"
)

// failureOf runs a graph that ends in write on Prism, and checks that it leaves no output.
func failureOf(t *testing.T, write func(s beam.Scope, f *Files, jobs, jobStats, taskStats beam.PCollection)) string {
	output := filepath.Join(t.TempDir(), "out")
	f, err := Open(t.Context(), Params{Trace: testenv.Testdata(t, "rules"), Output: output}, stages.Query{Tasks: true, Outcomes: true})
	testenv.Must(t, err)
	p, s := beam.NewPipelineWithRoot()
	endings, selected, jobStats := ReadJobEndings(s, f)
	spans, taskStats := ReadSubmitSpans(s, f, selected)
	write(s, f, stages.Join(s, f.Query, spans, endings), jobStats, taskStats)
	err = submit.Portable{Name: "own"}.Run(t.Context(), p)
	if _, err := os.Stat(output); err == nil {
		t.Error("there is an output")
	}
	return fmt.Sprint(err)
}

func TestAWriterRefusesAQueryThatLacksWhatItNeeds(t *testing.T) {
	got := failureOf(t, func(s beam.Scope, f *Files, jobs, jobStats, taskStats beam.PCollection) {
		WriteJobs(s, f, jobs, beam.Flatten(s, jobStats, taskStats))
	})
	if want := "needs other values of AllEvents, Attributes"; !strings.Contains(got, want) {
		t.Errorf("got %s, want %q", got, want)
	}
}

// To the steps after it, a bundle that has failed on Prism is one with no output. Whether they run before the
// job ends is a race, so the test withholds a reader's stats itself.
func TestAWriterPublishesNothingUnlessEveryReaderHasReported(t *testing.T) {
	got := failureOf(t, func(s beam.Scope, f *Files, jobs, jobStats, _ beam.PCollection) {
		WriteStages(s, f, false, jobs, jobStats)
	})
	if want := "a part of the input was not read"; !strings.Contains(got, want) {
		t.Errorf("got %s, want %q", got, want)
	}
}
