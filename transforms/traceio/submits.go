package traceio

import (
	"context"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs/batch"
	"example.com/jobstages/internal/output/publish"
	"example.com/jobstages/internal/sdk/coders"
)

// selection is the set of jobs whose SUBMITs can matter. It only saves work: the join decides.
type selection struct {
	all  bool
	jobs map[datatypes.JobID]struct{}
}

// load fills the set on a DoFn's first element.
func (s *selection) load(q batch.Query, ended func(*[]byte) bool) {
	if s.jobs != nil {
		return
	}
	jobs := map[datatypes.JobID]struct{}{}
	if q.Job != nil {
		jobs[*q.Job] = struct{}{}
	}
	for ids := (coders.Ints{}); ended(&ids.Data); {
		for len(ids.Data) > 0 {
			jobs[datatypes.JobID(ids.Next())] = struct{}{}
		}
	}
	*s = selection{all: q.Job == nil && q.EndedBy == datatypes.AnyJob, jobs: jobs}
}

// keep removes the rows of other jobs, in place.
func (s *selection) keep(rows []input.Row) []input.Row {
	if s.all {
		return rows
	}
	kept := rows[:0]
	job, selected := datatypes.JobID(-1), false
	for _, r := range rows {
		if r.Job != job {
			job = r.Job
			_, selected = s.jobs[job]
		}
		if selected {
			kept = append(kept, r)
		}
	}
	return kept
}

// submits are SUBMIT rows of selected jobs.
type submits []input.Row

// submitReader is the part of reading the task table that is the same with and without deduplication.
type submitReader struct {
	Read  batch.Read
	Query batch.Query
}

// read calls take from several goroutines, each with a thread number of its own.
func (sr submitReader) read(
	ctx context.Context, g fileGroup, selected *selection, threads int, take func(thread int, rows submits),
) (publish.Tally, error) {
	q := sr.Query
	o := scanOptions(sr.Read, input.Tasks)
	o.NeedTask = q.NeedTasks || q.Dedup
	if q.Job == nil {
		o.Only = input.TypesOf(datatypes.Submit)
	}
	tallies, sinks := make([]publish.Tally, threads), make([]input.Sink, threads)
	for i := range sinks {
		tallies[i] = publish.Tally{PerMinute: map[int64]int64{}, SelectedPerMinute: map[int64]int64{}}
		sinks[i] = func(rows []input.Row) {
			if q.PerMinute {
				countByMinute(tallies[i].PerMinute, rows)
			}
			rows = selected.keep(rows)
			if q.PerMinute {
				countByMinute(tallies[i].SelectedPerMinute, rows)
			}
			tallies[i].SelectedRows += int64(len(rows))
			if o.Only == 0 {
				rows = onlySubmits(rows)
			}
			if q.Dedup {
				tallies[i].Repeats += int64(len(rows))
			}
			take(i, rows)
		}
	}
	files, err := input.Read(ctx, g.Files, o, sinks...)
	total := publish.Tally{Files: files}
	for _, t := range tallies {
		total.Add(t)
	}
	return total, err
}

func onlySubmits(rows []input.Row) []input.Row {
	kept := rows[:0]
	for _, r := range rows {
		if r.Type == datatypes.Submit {
			kept = append(kept, r)
		}
	}
	return kept
}

func countByMinute(counts map[int64]int64, rows []input.Row) {
	const minute = 60_000_000
	for _, r := range rows {
		if r.Time.InTrace() {
			counts[int64(r.Time/minute)]++
		}
	}
}
