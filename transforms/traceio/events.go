package traceio

import (
	"cmp"
	"context"
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/listing"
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
	files, err := matchSingly(ctx, s, p, input.Tasks)
	if err != nil {
		return beam.PCollection{}, err
	}
	return beam.ParDo(s, &taskEventsFn{Options: input.Options{Table: input.Tasks, Year: p.Year, Layout: p.Layout, NegativeTimes: true}}, files), nil
}

// ReadJobEvents is [ReadTaskEvents] for the job table.
//
// It returns a PCollection<datatypes.JobEvent>.
func ReadJobEvents(ctx context.Context, s beam.Scope, p EventParams) (beam.PCollection, error) {
	s = s.Scope("traceio.ReadJobEvents")
	files, err := matchSingly(ctx, s, p, input.Jobs)
	if err != nil {
		return beam.PCollection{}, err
	}
	return beam.ParDo(s, &jobEventsFn{Options: input.Options{Table: input.Jobs, Year: p.Year, Layout: p.Layout, NegativeTimes: true}}, files), nil
}

func matchSingly(ctx context.Context, s beam.Scope, p EventParams, table input.Table) (beam.PCollection, error) {
	if len(p.Inputs) == 0 {
		return beam.PCollection{}, errors.New("no input is named")
	}
	if err := cmp.Or(Params{TaskInputs: p.Inputs, Year: p.Year, Layout: p.Layout}.Check(), checkBounded(p.Inputs...)); err != nil {
		return beam.PCollection{}, err
	}
	found, err := listing.Find(ctx, "", p.Inputs, input.Options{Table: table, Year: p.Year, Layout: p.Layout})
	if err != nil {
		return beam.PCollection{}, err
	}
	return createGroups(s, group(found.Files, 0, 1), true), nil
}

type taskEventsFn struct{ Options input.Options }

func (fn *taskEventsFn) ProcessElement(ctx context.Context, g fileGroup, emit func(datatypes.TaskEvent)) error {
	return relayEvents(ctx, emit, func(ctx context.Context, send func(datatypes.TaskEvent)) error {
		return input.ReadTaskEvents(ctx, g.Files[0], fn.Options, func(e datatypes.TaskEvent, jobName string) {
			e.JobName = jobName
			send(e)
		})
	})
}

type jobEventsFn struct{ Options input.Options }

func (fn *jobEventsFn) ProcessElement(ctx context.Context, g fileGroup, emit func(datatypes.JobEvent)) error {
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
