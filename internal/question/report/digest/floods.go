package digest

import (
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/spec"
)

// mostQueues is the number of users whose waiting jobs are told apart.
const mostQueues = 7

// Floods sums up how many of a batch log's jobs were there at once.
type Floods struct {
	// Highest is the session with the highest peak.
	Highest Flood
	// All is the queue of all jobs. Users has those of the users with the highest peaks, of whom any job has waited.
	All   Queue
	Users []Queue `json:",omitempty"`

	stays job.Stays
}

// Flood is a session, or all of a user's jobs.
type Flood struct {
	job.Key
	job.Load
}

// compare puts the higher first.
func (f Flood) compare(o Flood) int {
	return cmp.Or(cmp.Compare(o.PeakJobs, f.PeakJobs), cmp.Compare(o.Count, f.Count), cmp.Compare(f.First, o.First), f.Compare(o.Key))
}

func (f *Floods) addJob(state *job.State, gap datatypes.Micros) {
	f.stays.Read(state)
	for _, session := range f.stays.Sessions(gap, spec.Arrival) {
		f.addFlood(Flood{state.Key(), session})
	}
	q := Queue{Whose: Flood{state.Key(), f.stays.Whole(gap)}}
	for row := range state.Rows.All() {
		if until, known := row.WaitedUntil(); known && until > row.Time {
			q.change(row.Time, +1)
			if until != datatypes.AfterTrace {
				q.change(until, -1)
			}
		}
	}
	if q.Step > 0 {
		f.All.add(q)
		f.addUsers(q)
	}
}

func (f *Floods) addFlood(o Flood) {
	if o.compare(f.Highest) < 0 {
		f.Highest = o
	}
}

func (f *Floods) addUsers(queues ...Queue) {
	f.Users = append(f.Users, queues...)
	slices.SortFunc(f.Users, func(a, b Queue) int { return a.Whose.compare(b.Whose) })
	f.Users = f.Users[:min(len(f.Users), mostQueues)]
}

func (f *Floods) add(o Floods) {
	f.addFlood(o.Highest)
	f.All.add(o.All)
	f.addUsers(o.Users...)
}

// Queue tells how many jobs waited from the minute First to the minute Last. For each [Step] it counts the jobs that
// came less those that left, and adds up their times alike. Both add up exactly, and a job that still waits needs no end.
type Queue struct {
	Whose             Flood
	First, Last, Step int64
	Jobs, Seconds     Histogram
}

func (q *Queue) change(t datatypes.Micros, jobs int64) {
	minute := minuteOf(t)
	if q.Step == 0 || minute < q.First || minute > q.Last {
		q.cover(minute, minute)
	}
	at := RoundDown(minute, q.Step)
	q.Jobs.add(at, jobs)
	q.Seconds.add(at, jobs*(RoundDown(int64(t), 1e6)/1e6))
}

func (q *Queue) cover(first, last int64) {
	if q.Step != 0 {
		first, last = min(q.First, first), max(q.Last, last)
	}
	q.First, q.Last = first, last
	if step := Step(first, last); step != q.Step {
		q.Step, q.Jobs, q.Seconds = step, q.Jobs.at(step), q.Seconds.at(step)
	}
}

func (q *Queue) add(o Queue) {
	if o.Step != 0 {
		q.cover(o.First, o.Last)
		q.Jobs.addAll(o.Jobs.at(q.Step))
		q.Seconds.addAll(o.Seconds.at(q.Step))
	}
}

// Waited returns the seconds that q's jobs have spent waiting within each step of all, which must include q.
func (q *Queue) Waited(all *Queue) (waited []int64) {
	jobs, seconds := q.Jobs.at(all.Step), q.Seconds.at(all.Step)
	var waiting int64
	for at := RoundDown(all.First, all.Step); at <= all.Last; at += all.Step {
		end := (at + all.Step) * 60
		waited = append(waited, waiting*all.Step*60+jobs.Count(at)*end-seconds.Count(at))
		waiting += jobs.Count(at)
	}
	return waited
}
