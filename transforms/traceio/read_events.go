package traceio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(&unpackTaskEventsFn{})
	beam.RegisterFunction(unpackJobEvents)
	register.Emitter1[datatypes.Event]()
}

// ReadEvents reads both tables for stages.Literal, with an element for each event that the query needs:
// it folds nothing, and drops no job's SUBMITs. With Dedup, the stats count the repeats of all jobs.
//
// It returns two PCollection<datatypes.Event>, and stats for a writer.
func ReadEvents(s beam.Scope, f *Files) (taskEvents, jobEvents, stats beam.PCollection) {
	s = s.Scope("traceio.ReadEvents")
	endings, selected, jobStats := ReadJobEndings(s, f)
	_, batches, taskStats := f.readTasks(s, &readTaskTableFn{Reader: f.reader, Unfolded: true}, selected)
	if f.Query.Dedup {
		batches = dedup.Bounded(s, batches)
	} else {
		batches = beam.DropKey(s, batches)
	}
	taskEvents, repeats := beam.ParDo2(s, &unpackTaskEventsFn{}, batches)
	return taskEvents, beam.ParDo(s, unpackJobEvents, endings), beam.Flatten(s, jobStats, taskStats, repeats)
}

type unpackTaskEventsFn struct {
	stats publish.Stats
}

func (fn *unpackTaskEventsFn) StartBundle(func(datatypes.Event), func(publish.Stats)) {
	fn.stats = publish.Stats{}
}

func (fn *unpackTaskEventsFn) ProcessElement(b dedup.Batch, emit func(datatypes.Event), _ func(publish.Stats)) {
	for e := range unpackEvents(b, &fn.stats) {
		emit(e)
	}
}

func (fn *unpackTaskEventsFn) FinishBundle(_ func(datatypes.Event), emitStats func(publish.Stats)) {
	emitStats(fn.stats)
}

func unpackJobEvents(_ int64, packed job.Packed, emit func(datatypes.Event)) {
	for state := range packed.All() {
		if len(state.Events) == 0 { // The job is known only by events that the query does not keep.
			emit(datatypes.Event{Job: state.ID, Type: datatypes.Other})
		}
		for _, e := range state.Events {
			emit(datatypes.Event{Time: e.Time, Job: state.ID, Type: e.Type})
		}
	}
}
