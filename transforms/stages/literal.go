package stages

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/collection"
)

func init() {
	beam.RegisterType(reflect.TypeFor[datatypes.Span]())
	beam.RegisterFunction(stampSubmits)
	beam.RegisterFunction(emitNothing)
	beam.RegisterDoFn(&countSessionFn{})
	beam.RegisterDoFn(&keyEndingsFn{})
	beam.RegisterDoFn(&selectStagesFn{})
	beam.RegisterFunction(toResult)
	register.Emitter3[beam.EventTime, int64, int64]()
	register.Emitter2[int64, datatypes.Span]()
	register.Emitter2[int64, int64]()
	register.Iter1[int]()
	register.Iter1[int64]()
	register.Iter1[datatypes.Span]()
}

// Literal finds the number of SUBMITs in each selected job's largest stage in the textbook way: every
// SUBMIT is an element with a timestamp, and every grouping is Beam's, keyed by job ID. It gives the same
// results as [Find] and [LargestPerJob], exact to the microsecond, and is much slower. Use it to learn
// from, and to check them. It ignores p.SkipSessions.
//
// It takes two bounded PCollection<datatypes.Event>, and returns a PCollection<datatypes.Result> in the
// global window.
func Literal(s beam.Scope, p Params, taskEvents, jobEvents beam.PCollection) (beam.PCollection, error) {
	event := reflect.TypeFor[datatypes.Event]()
	if err := p.check(); err != nil {
		return beam.PCollection{}, fmt.Errorf("stages.Literal: %w", err)
	}
	if err := cmp.Or(collection.Bounded(taskEvents, event), collection.Bounded(jobEvents, event)); err != nil {
		return beam.PCollection{}, fmt.Errorf("stages.Literal: a collection of events %w", err)
	}
	s = s.Scope("stages.Literal")
	gap, global := p.StageGap(), window.NewGlobalWindows()

	submits := holdWatermark(s, beam.ParDo(s, stampSubmits, taskEvents))
	sessions := beam.GroupByKey(s, beam.WindowInto(s, sessionWindows(gap), submits))
	spans := beam.ParDo(s, &countSessionFn{Gap: gap}, sessions)
	endings := beam.ParDo(s, &keyEndingsFn{EndedBy: p.Endings()}, jobEvents)
	joined := beam.CoGroupByKey(s, beam.WindowInto(s, global, spans), beam.WindowInto(s, global, endings))
	counts := beam.ParDo(s, &selectStagesFn{Gap: gap, EndedBy: p.Endings()}, joined)
	return beam.ParDo(s, toResult, stats.MaxPerKey(s, counts)), nil
}

// stampSubmits keys each SUBMIT by its job, and stamps it with its time. Beam's timestamps are in
// milliseconds and end long before 2^63−1 µs, so the exact time travels as the value.
func stampSubmits(e datatypes.Event, emit func(timestamp beam.EventTime, job, micros int64)) {
	if e.Type == datatypes.Submit {
		millis := beam.EventTime(e.Time / 1000)
		emit(max(-latestTimestamp, min(millis, latestTimestamp)), int64(e.Job), int64(e.Time))
	}
}

// holdWatermark keeps the watermark back until all SUBMITs are stamped. Events that come out of a grouping
// have moved it to the end of time, and Prism would silently drop every SUBMIT as late.
func holdWatermark(s beam.Scope, submits beam.PCollection) beam.PCollection {
	submits = beam.WindowInto(s, window.NewGlobalWindows(), submits)
	waiting := beam.ParDo(s, emitNothing, beam.Impulse(s), beam.SideInput{Input: stats.CountElms(s, submits)})
	return beam.Flatten(s, submits, waiting)
}

func emitNothing(_ []byte, _ func(*int) bool, _ func(job, micros int64)) {}

// sessionWindows are a little wider than the gap: timestamps are rounded, and windows that only touch
// are not merged by every runner.
func sessionWindows(gap datatypes.Micros) *window.Fn {
	width := time.Duration(min(gap, datatypes.MicrosOf(widestWindow))) * time.Microsecond
	return window.NewSessions(width.Truncate(time.Millisecond) + 2*time.Millisecond)
}

// countSessionFn counts the SUBMITs of a session. That is usually one stage, but the exact times decide:
// the windows are wider than the gap, and the direct runner merges them across jobs.
type countSessionFn struct {
	Gap datatypes.Micros
}

func (fn *countSessionFn) ProcessElement(job int64, times func(*int64) bool, emit func(int64, datatypes.Span)) {
	var submits []datatypes.Span
	var micros int64
	for times(&micros) {
		submits = append(submits, datatypes.Span{First: datatypes.Micros(micros), Last: datatypes.Micros(micros), Count: 1})
	}
	for _, span := range datatypes.Merge(submits, fn.Gap) {
		emit(job, span)
	}
}

// keyEndingsFn keys by job the times of the job events that select it.
type keyEndingsFn struct {
	EndedBy datatypes.Endings
}

func (fn *keyEndingsFn) ProcessElement(e datatypes.Event, emit func(job, micros int64)) {
	if fn.EndedBy.Has(e.Type) {
		emit(int64(e.Job), int64(e.Time))
	}
}

// selectStagesFn emits the size of each stage of a selected job. It joins the spans that still belong
// together, since Prism merges only the windows that fire at the same time.
type selectStagesFn struct {
	Gap     datatypes.Micros
	EndedBy datatypes.Endings
}

func (fn *selectStagesFn) ProcessElement(job int64, spans func(*datatypes.Span) bool, endings func(*int64) bool, emit func(job, submits int64)) {
	var all []datatypes.Span
	var span datatypes.Span
	for spans(&span) {
		all = append(all, span)
	}
	if ended := endings(new(int64)); !ended && fn.EndedBy != datatypes.AnyJob {
		return
	}
	for _, stage := range datatypes.Merge(all, fn.Gap) {
		emit(job, stage.Count)
	}
}

func toResult(job, submits int64) datatypes.Result {
	return datatypes.Result{Job: datatypes.JobID(job), Submits: submits}
}
