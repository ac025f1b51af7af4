package stages

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/collection"
)

func init() {
	beam.RegisterType(reflect.TypeFor[datatypes.Event]())
	beam.RegisterType(reflect.TypeFor[datatypes.TaskEvent]())
	beam.RegisterType(reflect.TypeFor[datatypes.JobEvent]())
	beam.RegisterType(reflect.TypeFor[datatypes.Stage]())
	beam.RegisterDoFn(&foldSubmitsFn{})
	beam.RegisterDoFn(&packEndingsFn{})
	beam.RegisterFunction(emitStages)
	register.Emitter1[datatypes.Stage]()
}

// Find splits the SUBMITs of each selected job into stages, exact to the microsecond. Only the events'
// own Time counts, not their elements' timestamps, windows or order.
// Events are folded into spans before anything is grouped, so the cost of grouping follows the number of
// jobs and stages.
//
// It takes two bounded collections: task events as datatypes.Event or datatypes.TaskEvent, and job events
// as datatypes.Event or datatypes.JobEvent. It returns a PCollection<datatypes.Stage> in the global window.
func Find(s beam.Scope, p Params, taskEvents, jobEvents beam.PCollection) (beam.PCollection, error) {
	if err := cmp.Or(p.check(), checkEvents[datatypes.TaskEvent]("task", taskEvents), checkEvents[datatypes.JobEvent]("job", jobEvents)); err != nil {
		return beam.PCollection{}, fmt.Errorf("stages.Find: %w", err)
	}
	s, q := s.Scope("stages.Find"), Query{Params: p}
	spans := beam.ParDo(s, &foldSubmitsFn{Gap: p.StageGap()}, beam.WindowInto(s, window.NewGlobalWindows(), taskEvents))
	endings := beam.ParDo(s, &packEndingsFn{EndedBy: p.Endings()}, beam.WindowInto(s, window.NewGlobalWindows(), jobEvents))
	return Stages(s, Join(s, q, Sessions(s, q, spans), endings)), nil
}

func checkEvents[Row datatypes.TaskEvent | datatypes.JobEvent](table string, events beam.PCollection) error {
	if err := collection.Bounded(events, reflect.TypeFor[datatypes.Event](), reflect.TypeFor[Row]()); err != nil {
		return fmt.Errorf("the collection of %s events %w", table, err)
	}
	return nil
}

// eventOf takes an element that [checkEvents] allows.
func eventOf(element beam.T) datatypes.Event {
	switch row := element.(type) {
	case datatypes.TaskEvent:
		return row.Event()
	case datatypes.JobEvent:
		return row.Event()
	}
	return element.(datatypes.Event)
}

type foldSubmitsFn struct {
	Gap   datatypes.Micros
	table *job.Table
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *foldSubmitsFn) StartBundle(func(int64, job.Packed)) {
	fn.table = job.NewTable(fn.Gap, false)
}

func (fn *foldSubmitsFn) ProcessElement(element beam.T, emit func(int64, job.Packed)) {
	if e := eventOf(element); e.Type == datatypes.Submit {
		fn.table.Add(e.Job, e.Time, e.Task, e.Type)
	}
	if fn.table.Size() >= job.SpillAt {
		fn.FinishBundle(emit)
	}
}

func (fn *foldSubmitsFn) FinishBundle(emit func(int64, job.Packed)) {
	fn.table.Emit(job.UsualShards, false, emit)
}

type packEndingsFn struct {
	EndedBy datatypes.Endings
	packer  job.Packer
}

func (fn *packEndingsFn) StartBundle(func(int64, job.Packed)) { fn.packer = job.Packer{} }

func (fn *packEndingsFn) ProcessElement(element beam.T, emit func(int64, job.Packed)) {
	if e := eventOf(element); fn.EndedBy.Has(e.Type) {
		fn.packer.Add(&job.State{ID: e.Job, Events: []job.Event{{Time: e.Time, Type: e.Type}}}, emit)
	}
}

func (fn *packEndingsFn) FinishBundle(emit func(int64, job.Packed)) { fn.packer.Flush(emit) }

// Stages unpacks the stages of jobs.
//
// It takes the jobs of a [Join] whose query has no Pauses, and returns a PCollection<datatypes.Stage>.
func Stages(s beam.Scope, jobs beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("stages.Stages"), emitStages, jobs)
}

func emitStages(packed job.Packed, emit func(datatypes.Stage)) {
	for state := range packed.All() {
		for i, span := range state.Spans {
			emit(datatypes.Stage{Job: state.ID, Number: int64(i + 1), Span: span})
		}
	}
}
