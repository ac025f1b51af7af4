//go:build flink

package systemtest

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/jobs/fold"
	"example.com/jobstages/internal/runners/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/stages"
)

func init() {
	register.Function2x0(emitSingleSubmits)
	register.Function2x0(keepSpans)
}

func minute(n time.Duration) datatypes.Micros { return datatypes.MicrosOf(n * time.Minute) }

// emitSingleSubmits gives job 1 two stages, and job 2 one SUBMIT that would bridge them.
func emitSingleSubmits(_ []byte, emit func(int64, fold.Runs)) {
	for job, times := range map[int64][]time.Duration{1: {20, 45, 5, 10, 36}, 2: {28}} {
		for _, at := range times {
			emit(job, fold.Runs{Spans: []datatypes.Span{{First: minute(at), Last: minute(at), Count: 1}}})
		}
	}
}

// kept has the spans of each element that left the step. LOOPBACK workers share it with the test.
var kept struct {
	sync.Mutex
	elements map[int64][][]datatypes.Span
}

func keepSpans(job int64, r fold.Runs) {
	kept.Lock()
	defer kept.Unlock()
	kept.elements[job] = append(kept.elements[job], r.Spans)
	slices.SortFunc(kept.elements[job], func(a, b []datatypes.Span) int { return int(a[0].First - b[0].First) })
}

func TestSessionsMergeOnFlink(t *testing.T) {
	c := upCluster(t)
	kept.elements = map[int64][][]datatypes.Span{}
	submit.Init()
	p, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, keepSpans, stages.Sessions(s, batch.Query{Gap: minute(10)}, beam.ParDo(s, emitSingleSubmits, beam.Impulse(s))))
	testenv.Must(t, submit.Portable{Name: "sessions", Endpoint: c.endpoint}.Run(t.Context(), p))

	// Six spans went in. One element for each stage shows that the windows did the grouping.
	want := map[int64][][]datatypes.Span{
		1: {{{First: minute(5), Last: minute(20), Count: 3}}, {{First: minute(36), Last: minute(45), Count: 2}}},
		2: {{{First: minute(28), Last: minute(28), Count: 1}}},
	}
	kept.Lock()
	defer kept.Unlock()
	if diff := cmp.Diff(want, kept.elements); diff != "" {
		t.Errorf("spans that left Sessions (-want +got):\n%s", diff)
	}
}
