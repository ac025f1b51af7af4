package traceio

import (
	"iter"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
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
	ids := q.Jobs
	for data := range lists {
		for list := (wire.Buffer{Data: data}); len(q.Jobs) == 0 && len(list.Data) > 0; {
			ids = append(ids, datatypes.JobID(list.Next()))
		}
	}
	return &selection{all: len(q.Jobs) == 0 && q.EndedBy == datatypes.AnyJob, jobs: job.NewSet(ids)}
}

// keep removes the rows of other jobs, in place.
func (s *selection) keep(rows []input.Row) []input.Row {
	if s.all {
		return rows
	}
	kept := rows[:0]
	id, selected := datatypes.JobID(-1), false
	for i := range rows {
		if rows[i].Job != id {
			id = rows[i].Job
			selected = s.jobs.Has(id)
		}
		if selected {
			kept = append(kept, rows[i])
		}
	}
	return kept
}
