package results

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/transforms/stages"
)

func init() {
	beam.RegisterFunction(countOfResult)
	beam.RegisterDoFn(&selectedFn{})
	register.Emitter1[job.Counts]()
}

// LiteralRows gives the rows of [Question] by the literal plan. For the summary it adds a count of 0 for
// each selected job, since a job with no SUBMIT has no result.
//
// It takes two PCollection<datatypes.Event>, and returns a PCollection<job.Counts>.
func LiteralRows(s beam.Scope, p stages.Params, taskEvents, jobEvents beam.PCollection) (beam.PCollection, error) {
	largest, err := stages.Literal(s, p, taskEvents, jobEvents)
	if err != nil {
		return beam.PCollection{}, err
	}
	selecting := jobEvents
	if p.Endings() == datatypes.AnyJob {
		selecting = beam.Flatten(s, jobEvents, taskEvents)
	}
	return beam.Flatten(s, beam.ParDo(s, countOfResult, largest), beam.ParDo(s, &selectedFn{EndedBy: p.Endings()}, selecting)), nil
}

func countOfResult(r datatypes.Result) job.Counts {
	return job.Counts{Results: []job.Count{{Key: job.Key{ID: r.Job}, Submits: r.Submits}}}
}

type selectedFn struct {
	EndedBy datatypes.Endings
	jobs    job.Counts
}

func (fn *selectedFn) StartBundle(func(job.Counts)) { fn.jobs = job.Counts{} }

func (fn *selectedFn) ProcessElement(e datatypes.Event, _ func(job.Counts)) {
	if fn.EndedBy == datatypes.AnyJob || fn.EndedBy.Has(e.Type) {
		fn.jobs.Add(countOfResult(datatypes.Result{Job: e.Job}))
	}
}

func (fn *selectedFn) FinishBundle(emit func(job.Counts)) { emit(fn.jobs) }
