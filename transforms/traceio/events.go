package traceio

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/store"
)

func init() {
	beam.RegisterType(reflect.TypeFor[datatypes.TaskEvent]())
	beam.RegisterType(reflect.TypeFor[datatypes.JobEvent]())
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
}

func (p EventParams) check() error {
	if len(p.Inputs) == 0 {
		return errors.New("no input is named")
	}
	if p.Year != 0 && p.Year != datatypes.Trace2011 && p.Year != datatypes.Trace2019 {
		return fmt.Errorf("the year %d is neither 2011 nor 2019", p.Year)
	}
	return nil
}

// ReadTaskEvents yields each row of the task table, less the 2019 trace's alloc sets. A bad row fails
// the pipeline. The elements have no timestamp: Beam's clock would round their Time.
//
// It returns a PCollection<datatypes.TaskEvent>.
func ReadTaskEvents(ctx context.Context, s beam.Scope, p EventParams) (beam.PCollection, error) {
	s = s.Scope("traceio.ReadTaskEvents")
	files, err := matchSingly(ctx, s, p)
	if err != nil {
		return beam.PCollection{}, err
	}
	return beam.ParDo(s, &taskEventsFn{Year: p.Year}, files), nil
}

// ReadJobEvents is [ReadTaskEvents] for the job table.
//
// It returns a PCollection<datatypes.JobEvent>.
func ReadJobEvents(ctx context.Context, s beam.Scope, p EventParams) (beam.PCollection, error) {
	s = s.Scope("traceio.ReadJobEvents")
	files, err := matchSingly(ctx, s, p)
	if err != nil {
		return beam.PCollection{}, err
	}
	return beam.ParDo(s, &jobEventsFn{Year: p.Year}, files), nil
}

func matchSingly(ctx context.Context, s beam.Scope, p EventParams) (beam.PCollection, error) {
	if err := p.check(); err != nil {
		return beam.PCollection{}, err
	}
	listing, err := store.List(ctx, p.Inputs...)
	if err != nil {
		return beam.PCollection{}, err
	}
	return createGroups(s, slices.Collect(slices.Chunk(listing.Files, 1)), true), nil
}

type taskEventsFn struct{ Year datatypes.Year }

func (fn *taskEventsFn) ProcessElement(ctx context.Context, g fileGroup, emit func(datatypes.TaskEvent)) error {
	return readEvents(ctx, g.Files[0], input.Options{Table: input.Tasks, Year: fn.Year}, datatypes.ParseTaskEvent, emit)
}

type jobEventsFn struct{ Year datatypes.Year }

func (fn *jobEventsFn) ProcessElement(ctx context.Context, g fileGroup, emit func(datatypes.JobEvent)) error {
	return readEvents(ctx, g.Files[0], input.Options{Table: input.Jobs, Year: fn.Year}, datatypes.ParseJobEvent, emit)
}

func readEvents[E datatypes.TaskEvent | datatypes.JobEvent](
	ctx context.Context, f store.File, o input.Options, parse func([]string) (E, error), emit func(E),
) error {
	return relay(ctx, emit, func(ctx context.Context, send func(E)) error {
		return input.ReadWhole(ctx, f, o, func(columns []string) error {
			event, err := parse(columns)
			if err == nil {
				send(event)
			}
			return err
		})
	})
}
