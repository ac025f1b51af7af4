package traceio

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/question/stagelist"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/stages"
)

func TestAWriterRefusesAGraphThatWouldGiveWrongRows(t *testing.T) {
	type writer func(s beam.Scope, f *Files, jobs, jobStats, taskStats beam.PCollection)
	for want, write := range map[string]writer{
		"needs other values of AllEvents, Attributes": func(s beam.Scope, f *Files, jobs, jobStats, taskStats beam.PCollection) {
			WriteJobs(s, f, jobs, beam.Flatten(s, jobStats, taskStats))
		},
		"a part of the input was not read": func(s beam.Scope, f *Files, jobs, jobStats, _ beam.PCollection) {
			Write(s, f, stagelist.Question{}, jobs, jobStats)
		},
	} {
		output := filepath.Join(t.TempDir(), "out.csv")
		f, err := Open(t.Context(), Params{Trace: testenv.Testdata(t, "rules"), Output: output}, stages.Query{Tasks: true, Outcomes: true})
		testenv.Must(t, err)
		p, s := beam.NewPipelineWithRoot()
		endings, selected, jobStats := ReadJobEndings(s, f)
		spans, taskStats := ReadSubmitSpans(s, f, selected)
		write(s, f, stages.Join(s, f.Query, spans, endings), jobStats, taskStats)
		if err := submit.Direct(t.Context(), p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(output); err == nil {
			t.Errorf("%s: there is an output", want)
		}
	}
}
