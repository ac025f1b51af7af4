// Package oracle gives tests the answers in the most naive way, and random traces to ask about. It shares
// no code with the product.
package oracle

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// The 2011 trace's codes.
const (
	Submit   = 0
	Schedule = 1
	Evict    = 2
	Fail     = 3
	Finish   = 4
	Kill     = 5
	Lost     = 6
)

// Event is a row of either table. Time is in microseconds.
type Event struct {
	Time, Job, Task int64
	Type            int
}

// Trace is the two tables, in any order.
type Trace struct {
	Tasks, Jobs []Event
}

// Stage is a row of the stages command.
type Stage struct {
	Job, Number, Start, End, Submits, Tasks int64
	Largest                                 bool
	Outcome                                 string
	AtEdge                                  bool
	NewTasks                                int64
}

// Distinct returns the trace without repeated task events.
func (t Trace) Distinct() Trace {
	seen := map[Event]bool{}
	distinct := Trace{Jobs: t.Jobs}
	for _, e := range t.Tasks {
		if !seen[e] {
			distinct.Tasks = append(distinct.Tasks, e)
		}
		seen[e] = true
	}
	return distinct
}

// Stages returns the stages of the jobs that have a job event of one of the types endedBy, or of all
// jobs if no type is given, by job and then by time.
func (t Trace) Stages(gap int64, endedBy ...int) []Stage {
	submits, ended := map[int64][]Event{}, map[int64]bool{}
	first, last := int64(math.MaxInt64), int64(0)
	for _, e := range t.Tasks {
		if e.Type == Submit {
			submits[e.Job] = append(submits[e.Job], e)
		}
		if e.Time != 0 && e.Time != math.MaxInt64 {
			first, last = min(first, e.Time), max(last, e.Time)
		}
	}
	for _, e := range t.Jobs {
		ended[e.Job] = ended[e.Job] || slices.Contains(endedBy, e.Type)
	}
	var all []Stage
	for _, job := range slices.Sorted(maps.Keys(submits)) {
		if !ended[job] && len(endedBy) > 0 {
			continue
		}
		stages := split(submits[job], gap)
		largest := 0
		for i := range stages {
			s := &stages[i]
			s.Outcome, _ = t.outcome(job)
			s.AtEdge = s.Start == 0 || s.End == math.MaxInt64 || s.Start-first <= gap || last-s.End <= gap
			if s.Submits > stages[largest].Submits {
				largest = i
			}
		}
		stages[largest].Largest = true
		all = append(all, stages...)
	}
	return all
}

func split(submits []Event, gap int64) []Stage {
	slices.SortFunc(submits, func(a, b Event) int { return int(min(1, max(-1, a.Time-b.Time))) })
	var stages []Stage
	var tasks map[int64]bool
	seen := map[int64]bool{}
	for i, e := range submits {
		if i == 0 || e.Time-submits[i-1].Time > gap {
			stages = append(stages, Stage{Job: e.Job, Number: int64(len(stages) + 1), Start: e.Time})
			tasks = map[int64]bool{}
		}
		tasks[e.Task] = true
		s := &stages[len(stages)-1]
		s.End, s.Submits, s.Tasks = e.Time, s.Submits+1, int64(len(tasks))
		if !seen[e.Task] {
			s.NewTasks++
		}
		seen[e.Task] = true
	}
	return stages
}

// outcome also returns the time of the event that decides it, or "".
func (t Trace) outcome(job int64) (outcome, at string) {
	if at := t.first(job, Finish); at != "" {
		return "finish", at
	}
	names := map[int]string{Fail: "fail", Kill: "kill", Lost: "lost"}
	outcome, latest := "running", Event{Time: -1}
	for _, e := range t.Jobs {
		if e.Job == job && names[e.Type] != "" && (e.Time > latest.Time || (e.Time == latest.Time && e.Type > latest.Type)) {
			outcome, at, latest = names[e.Type], fmt.Sprint(e.Time), e
		}
	}
	return outcome, at
}

// Between returns the trace of the events with from ≤ time < to.
func (t Trace) Between(from, to int64) Trace {
	outside := func(e Event) bool { return e.Time < from || e.Time >= to }
	return Trace{slices.DeleteFunc(slices.Clone(t.Tasks), outside), slices.DeleteFunc(slices.Clone(t.Jobs), outside)}
}

// Tuples returns the output of the main job, for the jobs that [Trace.Stages] selects.
func (t Trace) Tuples(gap int64, endedBy ...int) string {
	var b strings.Builder
	for _, s := range t.Stages(gap, endedBy...) {
		if s.Largest {
			fmt.Fprintf(&b, "(%d,%d)\n", s.Job, s.Submits)
		}
	}
	return b.String()
}
