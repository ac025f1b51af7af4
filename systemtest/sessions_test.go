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
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/stages"
)

func init() {
	register.Function2x0(emitSingleSubmits)
	register.Function2x0(keepSpans)
}

func minute(n time.Duration) datatypes.Micros { return datatypes.MicrosOf(n * time.Minute) }

// emitSingleSubmits gives job 1 two stages, and job 2 one SUBMIT that would bridge them.
func emitSingleSubmits(_ []byte, emit func(int64, job.Packed)) {
	var packer job.Packer
	for id, times := range map[datatypes.JobID][]time.Duration{1: {20, 45, 5, 10, 36}, 2: {28}} {
		for _, at := range times {
			packer.Add(&job.State{ID: id, Submits: job.Submits{Spans: []datatypes.Span{{First: minute(at), Last: minute(at), Count: 1}}}}, emit)
		}
	}
	packer.Flush(emit)
}

// kept has the spans of each record that left the step. LOOPBACK workers share it with the test.
var kept struct {
	sync.Mutex
	elements map[datatypes.JobID][][]datatypes.Span
}

func keepSpans(_ int64, packed job.Packed) {
	kept.Lock()
	defer kept.Unlock()
	for state := range packed.All() {
		if len(state.Spans) == 0 {
			continue // The rest of a job's state passes the window by.
		}
		kept.elements[state.ID] = append(kept.elements[state.ID], slices.Clone(state.Spans))
		slices.SortFunc(kept.elements[state.ID], func(a, b []datatypes.Span) int { return int(a[0].First - b[0].First) })
	}
}

func TestSessionsMergeOnFlink(t *testing.T) {
	c := upCluster(t)
	kept.elements = map[datatypes.JobID][][]datatypes.Span{}
	submit.Init()
	p, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, keepSpans, stages.Sessions(s, stages.Query{}, beam.ParDo(s, emitSingleSubmits, beam.Impulse(s))))
	testenv.Must(t, submit.Portable{Name: "sessions", Endpoint: c.endpoint}.Run(t.Context(), p))

	// Six spans went in. One record for each stage shows that the windows did the grouping.
	want := map[datatypes.JobID][][]datatypes.Span{
		1: {{{First: minute(5), Last: minute(20), Count: 3}}, {{First: minute(36), Last: minute(45), Count: 2}}},
		2: {{{First: minute(28), Last: minute(28), Count: 1}}},
	}
	kept.Lock()
	defer kept.Unlock()
	if diff := cmp.Diff(want, kept.elements); diff != "" {
		t.Errorf("spans that left Sessions (-want +got):\n%s", diff)
	}
}
