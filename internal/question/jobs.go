package question

import (
	"iter"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/publish"
	"example.com/jobstages/internal/sdk/wire"
)

// CountJobs adds selected jobs to the summary.
func (in *Input) CountJobs(withSubmit, withoutSubmit int64) {
	in.Summary.Jobs += withSubmit + withoutSubmit
	in.Summary.JobsWithoutSubmit += withoutSubmit
}

// CountJob adds a job with a SUBMIT to the summary. Of its groups, which come together, it counts one.
func (in *Input) CountJob(key job.Key) {
	if id := (datatypes.Optional[int64]{Value: int64(key.ID), Present: true}); id != in.counted {
		in.counted = id
		in.CountJobs(1, 0)
	}
}

// SortedJobs yields the jobs in the order of the output, and counts them. Each is valid until the next.
func (in *Input) SortedJobs(rows iter.Seq[job.Packed]) iter.Seq[*job.State] {
	var records []job.Record
	for packed := range rows {
		records = slices.AppendSeq(records, packed.Records)
		in.CountJobs(0, packed.WithoutSubmit)
	}
	publish.SortByJob(in.Stats, records, func(r job.Record) job.Key { return r.Key })
	return func(yield func(*job.State) bool) {
		var state job.State
		for len(records) > 0 {
			var groups []job.Record
			groups, records = job.CutJob(records)
			withSubmit := false
			for i := range groups {
				state.Load(groups[i].Key, groups[i:i+1])
				withSubmit = withSubmit || len(state.Spans) > 0
				if !yield(&state) {
					return
				}
			}
			in.CountJobs(wire.Bool(withSubmit), wire.Bool(!withSubmit))
		}
	}
}
