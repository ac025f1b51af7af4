package traceio

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/batch"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/listing"
	"example.com/jobstages/internal/input/rows"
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
	o.Table = table
	o.Spec.KeepRepeats = true // Every row is an event here, so a backup that differs is refused in any log.
	found, err := listing.Find(ctx, "", p.Inputs, o)
	if err != nil {
		return files, o, err
	}
	return createGroups(s, batch.Divide(found.Files, 0, 1), true), o, nil
}

type taskEventsFn struct{ Options input.Options }

func (fn *taskEventsFn) ProcessElement(ctx context.Context, g batch.Group, emit func(datatypes.TaskEvent)) error {
	return readEvents(ctx, g, fn.Options, taskEvent, emit)
}

type jobEventsFn struct{ Options input.Options }

func (fn *jobEventsFn) ProcessElement(ctx context.Context, g batch.Group, emit func(datatypes.JobEvent)) error {
	return readEvents(ctx, g, fn.Options, jobEvent, emit)
}

// readEvents emits each row in the file's order. The events cross to the DoFn's goroutine a block at a time.
func readEvents[E datatypes.TaskEvent | datatypes.JobEvent](
	ctx context.Context, g batch.Group, o input.Options, event func(b *rows.Block, row int) E, emit func(E),
) error {
	o.NeedTask, o.Columns = o.Spec.Layout.TaskColumns == "", slices.Clone(eventColumns[o.Table])
	for i := range o.Columns {
		o.Columns[i].Optional = true
	}
	return relay(ctx, func(ctx context.Context, onDoFn func(func())) error {
		_, err := input.Read(ctx, g.Files, o, func(b *rows.Block) {
			events := make([]E, b.Len())
			for row := range events {
				events[row] = event(b, row)
			}
			onDoFn(func() {
				for _, e := range events {
					emit(e)
				}
			})
		})
		return err
	})
}
