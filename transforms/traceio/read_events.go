package traceio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
)

func init() {
	beam.RegisterFunction(unpackEvents)
	register.Emitter1[datatypes.Event]()
}

// ReadEvents reads both tables for stages.Literal, with an element for each SUBMIT of any job, selected or
// not, and for each job event that the query needs. The stats count the repeats of all jobs.
//
// It returns two PCollection<datatypes.Event>, and stats for a writer.
func ReadEvents(s beam.Scope, f *Files) (taskEvents, jobEvents, stats beam.PCollection) {
	s = s.Scope("traceio.ReadEvents")
	endings, selected, jobStats := ReadJobEndings(s, f)
	fn := &readTaskTableFn{Reader: newReader(f), AllJobs: true}
	fn.Reader.Query.Rows = true
	submits, taskStats := readTasks(s, f.Tasks, fn, selected)
	return beam.ParDo(s, unpackEvents, submits), beam.ParDo(s, unpackEvents, endings), beam.Flatten(s, jobStats, taskStats)
}

func unpackEvents(_ int64, packed job.Packed, emit func(datatypes.Event)) {
	for state := range packed.All() {
		if len(state.Events)+len(state.Rows) == 0 { // The job is known only by events that the query does not keep.
			emit(datatypes.Event{Job: state.ID, Type: datatypes.Other})
		}
		for _, e := range state.Events {
			emit(datatypes.Event{Time: e.Time, Job: state.ID, Type: e.Type})
		}
		for row := range state.Rows.All() {
			emit(datatypes.Event{Time: row.Time, Job: state.ID, Task: row.Task, Type: datatypes.Submit})
		}
	}
}
