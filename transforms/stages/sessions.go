package stages

import (
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/spec"
)

func init() {
	beam.RegisterDoFn(&eventTimeFn{})
	beam.RegisterDoFn(&mergeFn{})
	beam.RegisterDoFn(&repackFn{})
	register.Emitter3[beam.EventTime, int64, job.State]()
	register.Emitter2[int64, job.Packed]()
}

// These keep the end of every window far inside Beam's range of time. A window that reaches beyond it
// panics. They can only make a window too wide or too narrow, and neither changes a result.
const (
	latestTimestamp mtime.Time = 1 << 47 // milliseconds
	widestWindow               = 100 * 365 * 24 * time.Hour
)

// A runner that takes all input as one bundle holds all of its windows, unpacked. So a bundle has only so
// many bytes of room, and the spans that do not fit are left to the join. A window takes the direct runner
// about 1 kB, and over 10 µs.
const (
	bundleBytes = 8 << 20
	windowBytes = 1 << 10
)

// Sessions merges the spans of each job that fall in one session window, which on a cluster is most of
// the merging. Beam's clock counts milliseconds, so the window only gathers candidates, and their exact
// bounds decide. A span is stamped with its last SUBMIT alone, so the window can also miss a neighbour:
// [Join] merges once more. A job that one reader saw whole, as a single span, passes by.
//
// It takes and returns packed spans in the global window.
func Sessions(s beam.Scope, q Query, spans beam.PCollection) beam.PCollection {
	if q.SkipSessions {
		return spans
	}
	s = s.Scope("stages.Sessions")
	gap := time.Duration(min(q.MergeGap(), datatypes.MicrosOf(widestWindow))) * time.Microsecond
	byJob, passing := beam.ParDo2(s, &eventTimeFn{Gap: q.MergeGap()}, spans)
	windowed := beam.WindowInto(s, window.NewSessions((gap + time.Millisecond).Truncate(time.Millisecond)), byJob)
	merged := beam.CombinePerKey(s, &mergeFn{Gap: q.MergeGap()}, windowed)
	return beam.Flatten(s, passing, beam.ParDo(s, &repackFn{Shards: q.Scale.Shards}, beam.WindowInto(s, window.NewGlobalWindows(), merged)))
}

// eventTimeFn makes an element of each burst of a job's spans, keyed by the job and stamped with its time.
type eventTimeFn struct {
	Gap datatypes.Micros
	// room is what is left of bundleBytes.
	room int
}

func (fn *eventTimeFn) StartBundle(func(beam.EventTime, int64, job.State), func(int64, job.Packed)) {
	fn.room = bundleBytes
}

func (fn *eventTimeFn) ProcessElement(
	shard int64, packed job.Packed, emit func(beam.EventTime, int64, job.State), pass func(int64, job.Packed),
) {
	if packed.Merged || len(packed.Data) > fn.room {
		pass(shard, packed)
		return
	}
	fn.room -= len(packed.Data)
	// At a tiny gap an element holds several spans, so that there are no more than at the default.
	pause := max(fn.Gap, datatypes.MicrosOf(spec.DefaultGap))
	var rest job.Packed
	for state := range packed.All() {
		for len(state.Spans) > 0 && fn.room > 0 {
			var burst job.Submits
			burst, state.Submits = state.Cut(pause)
			part := job.State{ID: state.ID, Group: state.Group}
			part.Append(burst)
			last := mtime.Time(burst.Spans[len(burst.Spans)-1].Last / 1000)
			emit(min(max(last, -latestTimestamp), latestTimestamp), state.Key().Int(), part)
			fn.room -= windowBytes
		}
		rest.Add(state)
	}
	if len(rest.Data) > 0 {
		pass(shard, rest.Trimmed())
	}
}

type mergeFn struct {
	Gap datatypes.Micros
}

// CreateAccumulator makes sure that no input serves as an accumulator, and so is changed.
func (*mergeFn) CreateAccumulator() job.State { return job.State{} }

func (fn *mergeFn) AddInput(a, more job.State) job.State { return fn.MergeAccumulators(a, more) }

// MergeAccumulators merges only when a would have to grow, so a job with n spans costs n log n.
func (fn *mergeFn) MergeAccumulators(a, b job.State) job.State {
	if len(b.Spans) == 0 {
		return a
	}
	if len(a.Spans) > 16 && len(a.Spans)+len(b.Spans) > cap(a.Spans) {
		a.MergeSpans(fn.Gap)
		a.Spans = append(make([]datatypes.Span, 0, 2*(len(a.Spans)+len(b.Spans))), a.Spans...)
	}
	a.ID, a.Group = b.ID, b.Group
	a.Append(b.Submits)
	return a
}

func (fn *mergeFn) ExtractOutput(a job.State) job.State {
	a.MergeSpans(fn.Gap)
	return a
}

type repackFn struct {
	Shards job.Shards
	packer job.Packer
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *repackFn) StartBundle(func(int64, job.Packed)) { fn.packer = job.Packer{Shards: fn.Shards} }

func (fn *repackFn) ProcessElement(_ int64, merged job.State, emit func(int64, job.Packed)) {
	fn.packer.Add(&merged, emit)
}

func (fn *repackFn) FinishBundle(emit func(int64, job.Packed)) { fn.packer.Flush(emit) }
