package stages

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/collection"
	"example.com/jobstages/internal/spec"
	tracker "example.com/jobstages/internal/tracker/stages"
)

func init() { beam.RegisterFunction(resultOf) }

// Table is one of the tables that pipeline.Follow writes, or a set of them.
type Table = spec.Emit

// The tables.
const (
	ResultsTable = spec.EmitResults
	StagesTable  = spec.EmitStages
	AlertsTable  = spec.EmitAlerts
)

// Follow is the main job on streams. A job's result comes once the watermark is one gap past both its first
// ending and its last SUBMIT; with datatypes.AnyJob, one gap past its largest stage so far. It comes again whenever
// the count grows, so of a job's results the highest holds. Every event counts, so drop repeats before, with package dedup.
//
// An element's timestamp should be its event's Time, or earlier. A late SUBMIT joins the stages that it touches, for
// a day after they have ended; later than that it may make a stage of its own. A job is remembered until it
// has ended and then been silent for 35 days.
//
// It needs a runner with state and timers: Flink, or Prism with --experiments=prism_disable_sdf_split.
//
// It takes two collections in the global window, of the types that [Find] takes, and returns a
// PCollection<datatypes.Result>.
func Follow(s beam.Scope, p Params, taskEvents, jobEvents beam.PCollection) (beam.PCollection, error) {
	settings, err := spec.Parse(spec.Settings{Gap: p.Gap, EndedBy: p.EndedBy})
	if err := cmp.Or(err, checkStream[datatypes.TaskEvent]("task", taskEvents), checkStream[datatypes.JobEvent]("job", jobEvents)); err != nil {
		return beam.PCollection{}, fmt.Errorf("stages.Follow: %w", err)
	}
	s = s.Scope("stages.Follow")
	everyJob := p.Endings() == datatypes.AnyJob
	events := beam.ParDo(s.Scope("tasks"), &packFn{}, taskEvents)
	if !everyJob {
		events = beam.Flatten(s, events, beam.ParDo(s.Scope("jobs"), &packFn{EndedBy: p.Endings()}, jobEvents))
	}
	rows, _ := tracker.TrackRows(s, tracker.RowParams{
		TrackParams: tracker.TrackParams{Gap: settings.Gap, Range: spec.DefaultRange, ForgetAfter: settings.ForgetAfter(), KeepUnended: true},
		Emit:        ResultsTable, EveryJob: everyJob,
	}, events)
	return beam.ParDo(s, resultOf, rows), nil
}

func checkStream[Row datatypes.TaskEvent | datatypes.JobEvent](table string, events beam.PCollection) error {
	if err := collection.Global(events, reflect.TypeFor[datatypes.Event](), reflect.TypeFor[Row]()); err != nil {
		return fmt.Errorf("the collection of %s events %w", table, err)
	}
	return nil
}

func resultOf(r tracker.Row) datatypes.Result {
	return datatypes.Result{Job: r.Job, Submits: r.Span.Count}
}
