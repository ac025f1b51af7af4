package traceio

import (
	"iter"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/transforms/stages"
)

// selection is the set of jobs whose task events can matter.
type selection struct {
	all  bool
	jobs *job.Set
}

func newSelection(q stages.Query, lists iter.Seq[[]byte]) *selection {
	ids := slices.Clone(q.Jobs)
	for data := range lists {
		const usualBytes = 4
		ids = slices.Grow(ids, len(data)/usualBytes)
		for list := (wire.Buffer{Data: data}); len(q.Jobs) == 0 && len(list.Data) > 0; {
			ids = append(ids, datatypes.JobID(list.Next()))
		}
	}
	return &selection{all: len(q.Jobs) == 0 && q.EndedBy == datatypes.AnyJob, jobs: job.NewSet(ids)}
}

func (s *selection) has(id datatypes.JobID) bool { return s.all || s.jobs.Has(id) }
