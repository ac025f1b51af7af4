package digest

import (
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
	jobs "example.com/jobstages/internal/job"
)

// fewStages keeps a listed job's [Timeline] to about 120 entries.
const fewStages = 30

// Job is a job that the digest lists.
type Job struct {
	ID      datatypes.JobID
	Outcome string
	// Group is its key in [Digest.Groups].
	Group string `json:",omitempty"`
	// Largest counts the SUBMITs of the largest of its Stages.
	Stages, Largest int64
	Life
	Timeline []Stretch
}

// Life is what the input shows of how long a job lasted.
type Life struct {
	// First and Last are the times of its first and last job event or SUBMIT, within the trace or not.
	First, Last datatypes.Micros
	// Whole means that both its own SUBMIT and its ending are there, and all lies within the trace.
	Whole bool `json:",omitempty"`
}

func lifeOf(job *jobs.State) Life {
	life := Life{First: job.Spans[0].First, Last: job.Spans[len(job.Spans)-1].Last}
	if n := len(job.Events); n > 0 {
		life.First, life.Last = min(life.First, job.Events[0].Time), max(life.Last, job.Events[n-1].Time)
	}
	_, began := job.First(datatypes.Submit)
	_, ended := job.Ending()
	life.Whole = began && ended && life.First.InTrace() && life.Last.InTrace()
	return life
}

// weight is about proportional to the room that the job takes, in memory and on the page.
func (j Job) weight() int { return 2 + len(j.Timeline) }

// order ranks jobs, the greatest first, and lets a ranking keep a total weight of about most.
type order struct {
	compare func(a, b Job) int
	most    int
}

// byLargest keeps from 650 to 27,000 jobs, and byStages from 160 to 5,000.
var (
	byLargest = order{most: 81_000, compare: func(a, b Job) int {
		return cmp.Or(cmp.Compare(b.Largest, a.Largest), cmp.Compare(a.ID, b.ID))
	}}
	byStages = order{most: 20_000, compare: func(a, b Job) int {
		return cmp.Or(cmp.Compare(b.Stages, a.Stages), cmp.Compare(a.ID, b.ID))
	}}
)

// Ranking holds the first jobs in some order, and some that will turn out not to be.
type Ranking struct {
	Jobs   []Job
	Weight int
	// Bar, unless it is 0, is the number of Jobs that are in order and fill the ranking by themselves.
	Bar int
}

// admits reports whether the job could be among the first. It reads the job's ID and counts only.
func (r *Ranking) admits(o order, job Job) bool {
	return r.Bar == 0 || o.compare(job, r.Jobs[r.Bar-1]) < 0
}

func (r *Ranking) add(o order, more ...Job) {
	for _, job := range more {
		if r.admits(o, job) {
			r.Jobs = append(r.Jobs, job)
			if r.Weight += job.weight(); r.Weight > 2*o.most {
				r.trim(o)
			}
		}
	}
}

// trim keeps the job that takes the weight past the limit, too. Were it dropped, a lighter job that came
// later could take its place, and the list would depend on the order of arrival.
func (r *Ranking) trim(o order) {
	slices.SortFunc(r.Jobs, o.compare)
	r.Weight = 0
	for i, job := range r.Jobs {
		if r.Weight += job.weight(); r.Weight >= o.most {
			r.Bar = i + 1
			r.Jobs = slices.Delete(r.Jobs, r.Bar, len(r.Jobs))
			return
		}
	}
}
