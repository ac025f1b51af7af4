// Package history holds what the join knows of one job, and what each command makes of that.
package history

import (
	"cmp"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/fold"
)

// Mark is a job event.
type Mark struct {
	Time datatypes.Micros
	Type datatypes.EventType
}

// Job is a job's SUBMITs, merged at the smallest gap that the command needs, and those of its job events
// that the command reads, in order.
type Job struct {
	ID datatypes.JobID
	fold.Runs
	Marks []Mark
}

// SortMarks orders by time, and at equal times by type, where FAIL comes before KILL and KILL before LOST.
func SortMarks(marks []Mark) {
	slices.SortFunc(marks, func(a, b Mark) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Type, b.Type)) })
}

// Selected reports whether endedBy takes the job.
func (j Job) Selected(endedBy datatypes.Endings) bool {
	return endedBy == datatypes.AnyJob || slices.ContainsFunc(j.Marks, func(m Mark) bool { return endedBy.Has(m.Type) })
}

// Running is the outcome of a job that has not ended.
const Running = "running"

// Outcome is finish if the job has a FINISH, else its last other ending, else [Running].
func (j Job) Outcome() string {
	outcome := Running
	for _, m := range j.Marks {
		if datatypes.AnyJob.Has(m.Type) {
			if outcome = strings.ToLower(m.Type.String()); m.Type == datatypes.Finish {
				break
			}
		}
	}
	return outcome
}

// Largest returns the index of the stage with the most SUBMITs, the earliest among equals.
func Largest(stages []datatypes.Span) int {
	largest := 0
	for i, s := range stages {
		if s.Count > stages[largest].Count {
			largest = i
		}
	}
	return largest
}

// Submits counts the SUBMITs in spans.
func Submits(spans []datatypes.Span) int64 {
	var n int64
	for _, s := range spans {
		n += s.Count
	}
	return n
}

// Edge bounds the times of the input's task events that lie within the trace. Both are 0 if none does.
type Edge struct {
	First, Last datatypes.Micros
}

// Cuts reports whether the stage could go on beyond the edge.
func (e Edge) Cuts(stage datatypes.Span, gap datatypes.Micros) bool {
	return !stage.First.InTrace() || !stage.Last.InTrace() || stage.First-e.First <= gap || e.Last-stage.Last <= gap
}

// Sweep is a job at several gaps. Stages and Submits have an entry for each, or none if the job has no SUBMIT.
type Sweep struct {
	Job             datatypes.JobID
	Stages, Submits []int64
}

// Sweep merges the job at each of gaps, which ascend.
func (j Job) Sweep(gaps []datatypes.Micros) Sweep {
	s := Sweep{Job: j.ID}
	if len(j.Spans) == 0 {
		return s
	}
	s.Stages, s.Submits = make([]int64, len(gaps)), make([]int64, len(gaps))
	stages := slices.Clone(j.Spans)
	for i, gap := range gaps {
		stages = datatypes.Merge(stages, gap)
		s.Stages[i], s.Submits[i] = int64(len(stages)), stages[Largest(stages)].Count
	}
	return s
}

// Extent returns the first and the last measured time among the bounds of the job's spans and its job
// events, or zeros if there is none.
func (j Job) Extent() (first, last datatypes.Micros) {
	see := func(t datatypes.Micros) {
		if t.InTrace() {
			first, last = min(cmp.Or(first, t), t), max(last, t)
		}
	}
	for _, s := range j.Spans {
		see(s.First)
		see(s.Last)
	}
	for _, m := range j.Marks {
		see(m.Time)
	}
	return first, last
}
