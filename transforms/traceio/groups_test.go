package traceio

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/stages"
)

func TestAClusterSharesOneLargeFile(t *testing.T) {
	const rows = 100_000
	dir, text, wantLines := t.TempDir(), []byte("time,job_id,type,note\n"), ""
	for i := range rows {
		if i%(rows/4) == 7 {
			text = append(text, "soon"...)
			wantLines += fmt.Sprintln(i + 2)
		}
		text = fmt.Appendf(text, "%d,%d,submit,%0120d\n", 1e15+i, i%2, 0)
	}
	p := Params{TaskInputs: []string{filepath.Join(dir, "in.csv")}, Output: filepath.Join(dir, "out"), Rejects: filepath.Join(dir, "bad"), Workers: 2}
	testenv.Must(t, os.WriteFile(p.TaskInputs[0], text, 0o666))
	f, err := Open(t.Context(), p, stages.Query{Params: stages.Params{EndedBy: datatypes.AnyJob}})
	testenv.Must(t, err)

	graph, s := beam.NewPipelineWithRoot()
	endings, selected, jobStats := ReadJobEndings(s, f)
	spans, taskStats := ReadSubmitSpans(s, f, selected)
	WriteResults(s, f, stages.Largest(s, stages.Join(s, f.Query, spans, endings)), beam.Flatten(s, jobStats, taskStats))
	testenv.Must(t, submit.Direct(t.Context(), graph))

	gotLines := ""
	for _, reject := range strings.Split(strings.TrimSpace(testenv.ReadFile(t, p.Rejects)), "\n")[1:] {
		gotLines += strings.Split(reject, ",")[1] + "\n"
	}
	want := []string{"3 readers", "(0,50000)\n(1,49996)\n", wantLines}
	if diff := cmp.Diff(want, []string{fmt.Sprint(len(f.Tasks), " readers"), testenv.ReadFile(t, p.Output), gotLines}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
