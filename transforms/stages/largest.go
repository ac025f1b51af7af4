package stages

import (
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
	beam.RegisterType(reflect.TypeFor[datatypes.Result]())
	beam.RegisterFunction(stageSize)
	beam.RegisterFunction(countsOf)
	beam.RegisterDoFn(&maxCountFn{})
	beam.RegisterFunction(emitResults)
	register.Emitter1[datatypes.Result]()
}

// LargestPerJob finds the number of SUBMITs in each job's largest stage. Like Beam's own transforms, it
// panics at construction if its input is of another kind.
//
// It takes a bounded PCollection<datatypes.Stage>, and returns a PCollection<datatypes.Result> in the
// global window.
func LargestPerJob(s beam.Scope, stages beam.PCollection) beam.PCollection {
	if err := collection.Bounded(stages, reflect.TypeFor[datatypes.Stage]()); err != nil {
		panic(fmt.Errorf("stages.LargestPerJob: the collection %w", err))
	}
	s = s.Scope("stages.LargestPerJob")
	return Results(s, maxCount(s, beam.ParDo(s, stageSize, beam.WindowInto(s, window.NewGlobalWindows(), stages))))
}

func stageSize(stage datatypes.Stage) job.Counts {
	return job.Counts{Results: []job.Count{{Key: job.Key{ID: stage.Job}, Submits: stage.Span.Count}}}
}

// Largest is [LargestPerJob] for jobs that are still packed. It also counts those with no SUBMIT.
//
// It takes the jobs of [Join], and returns one element of counts sorted by job, or none if there is no job.
func Largest(s beam.Scope, jobs beam.PCollection) beam.PCollection {
	s = s.Scope("stages.Largest")
	return maxCount(s, beam.ParDo(s, countsOf, jobs))
}

func countsOf(packed job.Packed) job.Counts { return packed.Largest() }

// maxCount keeps the highest count of each job. The combine is global, since Beam's cost is for each key.
func maxCount(s beam.Scope, counts beam.PCollection) beam.PCollection {
	return beam.Combine(s, &maxCountFn{}, counts)
}

type maxCountFn struct{}

func (*maxCountFn) CreateAccumulator() job.Counts { return job.Counts{} }

func (fn *maxCountFn) AddInput(a, c job.Counts) job.Counts { return fn.MergeAccumulators(a, c) }

func (*maxCountFn) MergeAccumulators(a, b job.Counts) job.Counts {
	a.Add(b)
	return a
}

func (*maxCountFn) ExtractOutput(a job.Counts) job.Counts {
	a.KeepHighest()
	return a
}

// Results unpacks the result of each job that has one.
//
// It takes the counts of [Largest], and returns a PCollection<datatypes.Result>.
func Results(s beam.Scope, counts beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("stages.Results"), emitResults, counts)
}

func emitResults(c job.Counts, emit func(datatypes.Result)) {
	for _, r := range c.Results {
		if r.Submits > 0 {
			emit(datatypes.Result{Job: r.ID, Submits: r.Submits})
		}
	}
}
