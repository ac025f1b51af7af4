package stages

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/sdk/bounded"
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
// own Time counts, not their elements' timestamps, windows or order. A negative Time fails the pipeline.
// Events are folded into spans before anything is grouped, so the cost of grouping follows the number of
// jobs and stages.
//
// It takes two bounded collections: task events as datatypes.Event or datatypes.TaskEvent, and job events
// as datatypes.Event or datatypes.JobEvent. It returns a PCollection<datatypes.Stage> in the global window.
func Find(s beam.Scope, p Params, taskEvents, jobEvents beam.PCollection) (beam.PCollection, error) {
	if err := cmp.Or(p.Check(), checkEvents[datatypes.TaskEvent]("task", taskEvents), checkEvents[datatypes.JobEvent]("job", jobEvents)); err != nil {
		return beam.PCollection{}, fmt.Errorf("stages.Find: %w", err)
	}
	s, q := s.Scope("stages.Find"), Query{Params: p}
	spans := beam.ParDo(s, &foldSubmitsFn{Gap: p.StageGap()}, beam.WindowInto(s, window.NewGlobalWindows(), taskEvents))
	endings := beam.ParDo(s, &packEndingsFn{EndedBy: p.Endings()}, beam.WindowInto(s, window.NewGlobalWindows(), jobEvents))
	return Stages(s, Join(s, q, Sessions(s, q, spans), endings)), nil
}

func checkEvents[Whole datatypes.TaskEvent | datatypes.JobEvent](table string, events beam.PCollection) error {
	if err := bounded.Of(events, reflect.TypeFor[datatypes.Event](), reflect.TypeFor[Whole]()); err != nil {
		return fmt.Errorf("the collection of %s events %w", table, err)
	}
	return nil
}

// eventOf takes an element that [checkEvents] allows.
func eventOf(element beam.T) (e datatypes.Event, err error) {
	switch element := element.(type) {
	case datatypes.Event:
		e = element
	case datatypes.TaskEvent:
		e = element.Event()
	case datatypes.JobEvent:
		e = element.Event()
	}
	if e.Time < 0 {
		return e, fmt.Errorf("stages.Find: an event of job %d has the negative time %d", e.Job, e.Time)
	}
	return e, nil
}

type foldSubmitsFn struct {
	Gap   datatypes.Micros
	table *jobs.Table
}

// StartBundle drops what a failed bundle has left, as the runner sends those elements again.
func (fn *foldSubmitsFn) StartBundle(func(int64, jobs.Packed)) {
	fn.table = jobs.NewTable(fn.Gap, false)
}

func (fn *foldSubmitsFn) ProcessElement(element beam.T, emit func(int64, jobs.Packed)) error {
	e, err := eventOf(element)
	if err == nil && e.Type == datatypes.Submit {
		if fn.table.Add(e.Job, e.Time, e.Task, e.Type); fn.table.Size() >= jobs.SpillAt {
			fn.FinishBundle(emit)
		}
	}
	return err
}

func (fn *foldSubmitsFn) FinishBundle(emit func(int64, jobs.Packed)) { fn.table.Emit(false, emit) }

type packEndingsFn struct {
	EndedBy datatypes.Endings
	packer  jobs.Packer
}

func (fn *packEndingsFn) StartBundle(func(int64, jobs.Packed)) { fn.packer = jobs.Packer{} }

func (fn *packEndingsFn) ProcessElement(element beam.T, emit func(int64, jobs.Packed)) error {
	e, err := eventOf(element)
	if err == nil && fn.EndedBy.Has(e.Type) {
		fn.packer.Add(&jobs.Job{ID: e.Job, Events: []jobs.Event{{Time: e.Time, Type: e.Type}}}, emit)
	}
	return err
}

func (fn *packEndingsFn) FinishBundle(emit func(int64, jobs.Packed)) { fn.packer.Flush(emit) }

// Stages unpacks the stages of jobs.
//
// It takes the jobs of a [Join] whose query has no Pauses, and returns a PCollection<datatypes.Stage>.
func Stages(s beam.Scope, jobs beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("stages.Stages"), emitStages, jobs)
}

func emitStages(packed jobs.Packed, emit func(datatypes.Stage)) {
	for job := range packed.All() {
		for i, span := range job.Spans {
			emit(datatypes.Stage{Job: job.ID, Number: int64(i + 1), Span: span})
		}
	}
}
