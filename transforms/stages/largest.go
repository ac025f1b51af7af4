package stages

import (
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
	beam.RegisterType(reflect.TypeFor[datatypes.Result]())
	beam.RegisterDoFn(&stageSizesFn{})
	beam.RegisterFunction(jobSizes)
	beam.RegisterDoFn(&maxCountFn{})
	beam.RegisterFunction(emitResults)
	register.Emitter1[jobs.Counts]()
	register.Emitter1[datatypes.Result]()
}

// LargestPerJob finds the number of SUBMITs in each job's largest stage. Like Beam's own transforms, it
// panics at construction if its input is of another kind.
//
// It takes a bounded PCollection<datatypes.Stage>, and returns a PCollection<datatypes.Result> in the
// global window.
func LargestPerJob(s beam.Scope, stages beam.PCollection) beam.PCollection {
	if err := bounded.Of(stages, reflect.TypeFor[datatypes.Stage]()); err != nil {
		panic(fmt.Errorf("stages.LargestPerJob: the collection %w", err))
	}
	s = s.Scope("stages.LargestPerJob")
	return Results(s, maxCount(s, beam.ParDo(s, &stageSizesFn{}, beam.WindowInto(s, window.NewGlobalWindows(), stages))))
}

// stageSizesFn emits the sizes of stages, many to an element.
type stageSizesFn struct {
	sizes []datatypes.Result
}

func (fn *stageSizesFn) StartBundle(func(jobs.Counts)) { fn.sizes = nil }

func (fn *stageSizesFn) ProcessElement(stage datatypes.Stage, emit func(jobs.Counts)) {
	const mostSizes = 1 << 16
	if fn.sizes = append(fn.sizes, datatypes.Result{Job: stage.Job, Submits: stage.Span.Count}); len(fn.sizes) >= mostSizes {
		fn.FinishBundle(emit)
	}
}

func (fn *stageSizesFn) FinishBundle(emit func(jobs.Counts)) {
	if len(fn.sizes) > 0 {
		emit(jobs.Counts{Results: fn.sizes})
	}
	fn.sizes = nil
}

// Largest is [LargestPerJob] for jobs that are still packed. It also counts those with no SUBMIT.
//
// It takes the jobs of [Join], and returns one element of counts sorted by job, or none if there is no job.
func Largest(s beam.Scope, jobs beam.PCollection) beam.PCollection {
	s = s.Scope("stages.Largest")
	return maxCount(s, beam.ParDo(s, jobSizes, jobs))
}

func jobSizes(packed jobs.Packed) jobs.Counts {
	c := jobs.Counts{WithoutSubmit: packed.WithoutSubmit}
	for job := range packed.All() {
		if len(job.Spans) == 0 {
			c.WithoutSubmit++
		} else {
			c.Results = append(c.Results, datatypes.Result{Job: job.ID, Submits: jobs.MostSubmits(job.Spans)})
		}
	}
	return c
}

// maxCount keeps the highest count of each job. The combine is global, since Beam's cost is for each key.
func maxCount(s beam.Scope, counts beam.PCollection) beam.PCollection {
	return beam.Combine(s, &maxCountFn{}, counts)
}

type maxCountFn struct{}

func (*maxCountFn) CreateAccumulator() jobs.Counts { return jobs.Counts{} }

func (fn *maxCountFn) AddInput(a, c jobs.Counts) jobs.Counts { return fn.MergeAccumulators(a, c) }

func (*maxCountFn) MergeAccumulators(a, b jobs.Counts) jobs.Counts {
	a.Add(b)
	return a
}

func (*maxCountFn) ExtractOutput(a jobs.Counts) jobs.Counts {
	a.KeepHighest()
	return a
}

// Results unpacks the result of each job that has one.
//
// It takes the counts of [Largest], and returns a PCollection<datatypes.Result>.
func Results(s beam.Scope, counts beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("stages.Results"), emitResults, counts)
}

func emitResults(c jobs.Counts, emit func(datatypes.Result)) {
	for _, r := range c.Results {
		emit(r)
	}
}
