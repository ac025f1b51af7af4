package traceio

import (
	"cmp"
	"context"
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/listing"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

func init() {
	beam.RegisterDoFn(&taskEventsFn{})
	beam.RegisterDoFn(&jobEventsFn{})
	register.Emitter1[datatypes.TaskEvent]()
	register.Emitter1[datatypes.JobEvent]()
}

// EventParams says which files to read.
type EventParams struct {
	// Inputs are files, folders, globs or gs:// addresses. They are listed when the graph is built.
	Inputs []string
	// Year decides for a file that could be of either trace. It may be 0.
	Year datatypes.Year
	// Layout describes a log that is not one of Google's traces.
	Layout datatypes.Layout
}

// ReadTaskEvents yields each row of the task table, less the 2019 trace's alloc sets. A bad row fails
// the pipeline. The elements have no timestamp: Beam's clock would round their Time.
//
// It returns a PCollection<datatypes.TaskEvent>.
func ReadTaskEvents(ctx context.Context, s beam.Scope, p EventParams) (beam.PCollection, error) {
	s = s.Scope("traceio.ReadTaskEvents")
	files, o, err := matchSingly(ctx, s, p, spec.Tasks)
	if err != nil {
		return beam.PCollection{}, err
	}
	return beam.ParDo(s, &taskEventsFn{Options: o}, files), nil
}

// ReadJobEvents is [ReadTaskEvents] for the job table.
//
// It returns a PCollection<datatypes.JobEvent>.
func ReadJobEvents(ctx context.Context, s beam.Scope, p EventParams) (beam.PCollection, error) {
	s = s.Scope("traceio.ReadJobEvents")
	files, o, err := matchSingly(ctx, s, p, spec.Jobs)
	if err != nil {
		return beam.PCollection{}, err
	}
	return beam.ParDo(s, &jobEventsFn{Options: o}, files), nil
}

// matchSingly returns a group for each file, and the options to read them with.
func matchSingly(ctx context.Context, s beam.Scope, p EventParams, table spec.Table) (files beam.PCollection, o input.Options, err error) {
	if len(p.Inputs) == 0 {
		return files, o, errors.New("no input is named")
	}
	o.Spec, err = Params{TaskInputs: p.Inputs, Year: p.Year, Layout: p.Layout}.parse(stages.Query{})
	if err != nil {
		return files, o, err
	}
	o.Table, o.NegativeTimes = table, true
	found, err := listing.Find(ctx, "", p.Inputs, o)
	if err != nil {
		return files, o, err
	}
	return createGroups(s, batch.Divide(found.Files, 0, 1), true), o, nil
}

type taskEventsFn struct{ Options input.Options }

func (fn *taskEventsFn) ProcessElement(ctx context.Context, g batch.Group, emit func(datatypes.TaskEvent)) error {
	return relayEvents(ctx, emit, func(ctx context.Context, send func(datatypes.TaskEvent)) error {
		return input.ReadTaskEvents(ctx, g.Files[0], fn.Options, func(e datatypes.TaskEvent, jobName string) {
			e.JobName = jobName
			send(e)
		})
	})
}

type jobEventsFn struct{ Options input.Options }

func (fn *jobEventsFn) ProcessElement(ctx context.Context, g batch.Group, emit func(datatypes.JobEvent)) error {
	return relayEvents(ctx, emit, func(ctx context.Context, send func(datatypes.JobEvent)) error {
		return input.ReadJobEvents(ctx, g.Files[0], fn.Options, func(e datatypes.JobEvent, jobName string) {
			e.Name = cmp.Or(jobName, e.Name)
			send(e)
		})
	})
}

// relayEvents is [relay] for events, which cross to the DoFn's goroutine many at a time.
func relayEvents[E datatypes.TaskEvent | datatypes.JobEvent](
	ctx context.Context, emit func(E), read func(ctx context.Context, send func(E)) error,
) error {
	const atOnce = 1024
	var held []E
	emitAll := func(events []E) {
		for _, e := range events {
			emit(e)
		}
	}
	err := relay(ctx, func(ctx context.Context, onDoFn func(func())) error {
		return read(ctx, func(e E) {
			held = append(held, e)
			if len(held) == atOnce {
				full := held
				held = make([]E, 0, atOnce)
				onDoFn(func() { emitAll(full) })
			}
		})
	})
	if err == nil {
		emitAll(held)
	}
	return err
}
