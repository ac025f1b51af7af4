package stages

import (
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/jobs/fold"
)

func init() {
	register.Function2x3(assignEventTime)
	register.Combiner1[fold.Runs](&mergeRunsFn{})
}

// These keep the end of every window far inside Beam's range of time. A window that reaches beyond it
// panics. They can only make a window too wide or too narrow, and neither changes a result.
const (
	latestTimestamp mtime.Time = 1 << 47 // milliseconds
	widestWindow               = 100 * 365 * 24 * time.Hour
)

// Sessions merges the runs of each job that fall in one session window, which on a cluster is most of
// the merging. Beam's clock counts milliseconds, so the window only gathers candidates, and their exact
// bounds decide. A run is stamped with its last SUBMIT alone, so the window can also miss a neighbour:
// [Join] merges once more.
//
// It takes and returns a PCollection<KV<int64, fold.Runs>> in the global window, keyed by job.
func Sessions(s beam.Scope, q batch.Query, runs beam.PCollection) beam.PCollection {
	s = s.Scope("stages.Sessions")
	gap := time.Duration(min(q.Gap, datatypes.MicrosOf(widestWindow))) * time.Microsecond
	stamped := beam.ParDo(s, assignEventTime, runs)
	windowed := beam.WindowInto(s, window.NewSessions((gap + time.Millisecond).Truncate(time.Millisecond)), stamped)
	merged := beam.CombinePerKey(s, &mergeRunsFn{Gap: q.Gap}, windowed)
	return beam.WindowInto(s, window.NewGlobalWindows(), merged)
}

func assignEventTime(job int64, r fold.Runs) (beam.EventTime, int64, fold.Runs) {
	return min(mtime.Time(r.Spans[len(r.Spans)-1].Last/1000), latestTimestamp), job, r
}

type mergeRunsFn struct {
	Gap datatypes.Micros
}

// CreateAccumulator makes sure that no input serves as an accumulator, and so is changed.
func (*mergeRunsFn) CreateAccumulator() fold.Runs { return fold.Runs{} }

func (fn *mergeRunsFn) AddInput(a, r fold.Runs) fold.Runs { return fn.MergeAccumulators(a, r) }

// MergeAccumulators merges only when a would have to grow, so a job with n runs costs n log n.
func (fn *mergeRunsFn) MergeAccumulators(a, b fold.Runs) fold.Runs {
	if len(a.Spans) > 16 && len(a.Spans)+len(b.Spans) > cap(a.Spans) {
		a.Merge(fn.Gap)
		a.Spans = append(make([]datatypes.Span, 0, 2*(len(a.Spans)+len(b.Spans))), a.Spans...)
	}
	a.Append(b)
	return a
}

func (fn *mergeRunsFn) ExtractOutput(a fold.Runs) fold.Runs {
	a.Merge(fn.Gap)
	return a
}
