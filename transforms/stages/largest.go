package stages

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/history"
)

func init() {
	register.DoFn2x0[history.Job, func(history.Counts)](&stageSizesFn{})
	register.Emitter1[history.Counts]()
	register.Combiner1[history.Counts](&maxCountFn{})
	beam.RegisterType(reflect.TypeFor[datatypes.Result]())
	register.Function2x0(emitResults)
	register.Emitter1[datatypes.Result]()
}

// Largest finds the size of each job's largest stage, which is 0 for a job with no SUBMIT. The combine
// is global, as the output is one sorted file: its accumulator takes 16 bytes for each job.
//
// It takes a PCollection<history.Job>, and returns a PCollection<history.Counts> of one element sorted by
// job, or of none if there is no job.
func Largest(s beam.Scope, jobs beam.PCollection) beam.PCollection {
	s = s.Scope("stages.Largest")
	return beam.Combine(s, &maxCountFn{}, beam.ParDo(s, &stageSizesFn{}, jobs))
}

// stageSizesFn emits the sizes of the stages, many to an element.
type stageSizesFn struct {
	sizes []datatypes.Result
}

func (fn *stageSizesFn) StartBundle(func(history.Counts)) { fn.sizes = nil }

func (fn *stageSizesFn) ProcessElement(job history.Job, emit func(history.Counts)) {
	const mostSizes = 1 << 16
	if len(job.Spans) == 0 {
		fn.sizes = append(fn.sizes, datatypes.Result{Job: job.ID})
	}
	// A stage that an earlier one equals is left out: at a tiny gap, a job can have millions.
	var record int64
	for _, stage := range job.Spans {
		if stage.Count > record {
			record = stage.Count
			fn.sizes = append(fn.sizes, datatypes.Result{Job: job.ID, Submits: record})
		}
	}
	if len(fn.sizes) >= mostSizes {
		fn.FinishBundle(emit)
	}
}

func (fn *stageSizesFn) FinishBundle(emit func(history.Counts)) {
	if len(fn.sizes) > 0 {
		emit(history.Counts{Results: fn.sizes})
	}
	fn.sizes = nil
}

// maxCountFn keeps the highest count of each job.
type maxCountFn struct{}

func (*maxCountFn) CreateAccumulator() history.Counts { return history.Counts{} }

func (fn *maxCountFn) AddInput(a, c history.Counts) history.Counts { return fn.MergeAccumulators(a, c) }

func (*maxCountFn) MergeAccumulators(a, b history.Counts) history.Counts {
	return history.Counts{Results: append(a.Results, b.Results...)}
}

func (*maxCountFn) ExtractOutput(a history.Counts) history.Counts {
	slices.SortFunc(a.Results, func(x, y datatypes.Result) int {
		return cmp.Or(cmp.Compare(x.Job, y.Job), cmp.Compare(y.Submits, x.Submits))
	})
	return history.Counts{Results: slices.CompactFunc(a.Results, func(x, y datatypes.Result) bool { return x.Job == y.Job })}
}

// Results yields each job that has a result.
//
// It takes the PCollection<history.Counts> of [Largest], and returns a PCollection<datatypes.Result>.
func Results(s beam.Scope, counts beam.PCollection) beam.PCollection {
	return beam.ParDo(s.Scope("stages.Results"), emitResults, counts)
}

func emitResults(c history.Counts, emit func(datatypes.Result)) {
	for _, r := range c.Results {
		if r.Submits > 0 {
			emit(r)
		}
	}
}
