package question

import (
	"iter"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/transforms/stages"
)

// JobTable is what the questions share that write a table of the jobs as stages.Join gives them.
type JobTable struct{}

// Check refuses tuples.
func (JobTable) Check(s spec.Spec) error { return CheckTable(s) }

// Rows are the jobs themselves.
func (JobTable) Rows(_ beam.Scope, _ stages.Query, jobs beam.PCollection) beam.PCollection {
	return jobs
}

// RowsOf returns the jobs themselves.
func (JobTable) RowsOf(_ stages.Query, jobs job.Packed) job.Packed { return jobs }

// Format is CSV, unless another was asked for.
func (JobTable) Format(in *Input) spec.Format { return in.TableFormat(spec.CSV) }

// CountJobs adds selected jobs to the summary.
func (in *Input) CountJobs(withSubmit, withoutSubmit int64) {
	in.Summary.Jobs += withSubmit + withoutSubmit
	in.Summary.JobsWithoutSubmit += withoutSubmit
}

// SortedJobs yields the jobs of stages.Join in the order of the output, and counts them. Each is valid until the next.
func (in *Input) SortedJobs(elements []job.Packed) iter.Seq[*job.State] {
	count := 0
	for _, packed := range elements {
		for range packed.Records {
			count++
		}
		in.CountJobs(0, packed.WithoutSubmit)
	}
	records := make([]job.Record, 0, count)
	for _, packed := range elements {
		records = slices.AppendSeq(records, packed.Records)
	}
	publish.SortByJob(in.Stats, records, func(r job.Record) job.Key { return r.Key })
	return func(yield func(*job.State) bool) {
		var state job.State
		withSubmit := false
		for i, record := range records {
			state.Load(record.Key, record)
			withSubmit = withSubmit || len(state.Spans) > 0
			if lastGroup := i+1 == len(records) || records[i+1].ID != record.ID; lastGroup {
				in.CountJobs(wire.Bool(withSubmit), wire.Bool(!withSubmit))
				withSubmit = false
			}
			if !yield(&state) {
				return
			}
		}
	}
}
