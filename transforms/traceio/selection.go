package traceio

import (
	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/transforms/stages"
)

// selection is the set of jobs whose task events can matter.
type selection struct {
	all  bool
	jobs *jobs.Set
}

func newSelection(q stages.Query, selected func(*[]byte) bool) *selection {
	ids := q.Jobs
	for list := (wire.Buffer{}); len(q.Jobs) == 0 && selected(&list.Data); {
		for len(list.Data) > 0 {
			ids = append(ids, datatypes.JobID(list.Next()))
		}
	}
	return &selection{all: len(q.Jobs) == 0 && q.EndedBy == datatypes.AnyJob, jobs: jobs.NewSet(ids)}
}

// keep removes the rows of other jobs, in place.
func (s *selection) keep(rows []input.Row) []input.Row {
	if s.all {
		return rows
	}
	kept := rows[:0]
	job, selected := datatypes.JobID(-1), false
	for i := range rows {
		if rows[i].Job != job {
			job = rows[i].Job
			selected = s.jobs.Has(job)
		}
		if selected {
			kept = append(kept, rows[i])
		}
	}
	return kept
}
