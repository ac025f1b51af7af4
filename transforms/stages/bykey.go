package stages

import (
	"fmt"
	"reflect"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/collection"
	tracker "example.com/jobstages/internal/tracker/stages"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Session]())
	beam.RegisterFunction(sessionOf)
}

// Session is a run of one key's elements with no pause longer than a gap.
type Session struct {
	Key string
	// First and Last are the times of its first and last element, in microseconds since 1970.
	First, Last datatypes.Micros
	Count       int64
}

// ByKey finds the sessions of each key, exact to the microsecond: two elements that are one gap apart are in
// one session, and those a microsecond further are not. Unlike window.NewSessions, it gives the same on every runner.
// Every element counts in exactly one session, so drop repeats before, with package dedup.
//
// Workers find identify by its name. So declare it at the top level, and pass it to beam.RegisterDoFn in an
// init function.
//
// On an unbounded input, a session comes once the watermark is one gap past it, and then its state goes. An
// element's timestamp must therefore not be later than the time that identify gives it. A late element joins a
// session that has not come yet, if it is within a gap of one. Otherwise it is in a further session, which comes
// at once and may overlap an earlier one. A stream needs a runner with state, as [Follow] does.
//
// It takes a PCollection<T> in the global window, and returns a PCollection<Session>.
func ByKey[T any](s beam.Scope, gap time.Duration, identify func(T) (key string, at time.Time), col beam.PCollection) (beam.PCollection, error) {
	fn, err := collection.Encode(identify, col)
	if err == nil && gap < time.Microsecond {
		err = fmt.Errorf("the gap %v is less than 1µs", gap)
	}
	if err != nil {
		return beam.PCollection{}, fmt.Errorf("stages.ByKey: %w", err)
	}
	s = s.Scope("stages.ByKey")
	events := beam.ParDo(s, &packFn{Identify: &fn}, col)
	if collection.IsBounded(col) {
		return beam.ParDo(s, sessionOf, tracker.Bounded(s, gap, events)), nil
	}
	params := tracker.RowParams{TrackParams: tracker.TrackParams{Gap: gap}, Emit: StagesTable, EveryJob: true, Grouped: true, Once: true}
	rows, _ := tracker.TrackRows(s, params, events)
	return beam.ParDo(s, sessionOf, rows), nil
}

func sessionOf(r tracker.Row) Session {
	return Session{Key: r.By[0], First: r.Span.First, Last: r.Span.Last, Count: r.Span.Count}
}
