package digest

import (
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
)

// fewStages keeps a listed job's Timeline to about 120 entries.
const fewStages = 30

// Job is a job that the digest lists.
type Job struct {
	ID      datatypes.JobID
	Outcome string
	// Group is its key in [Digest.Groups].
	Group string `json:",omitempty"`
	// Largest counts the SUBMITs of the largest of its Stages.
	Stages, Largest int64
	Lifetime
	Timeline []job.Stretch
}

// Lifetime is what the input shows of how long a job lasted.
type Lifetime struct {
	// First and Last are the times of its first and last job event or SUBMIT, within the trace or not.
	First, Last datatypes.Micros
	// Complete means that both its own SUBMIT and its ending are there.
	Complete bool `json:",omitempty"`
}

func lifetimeOf(state *job.State) Lifetime {
	life := Lifetime{First: state.Spans[0].First, Last: state.Spans[len(state.Spans)-1].Last}
	if n := len(state.Events); n > 0 {
		life.First, life.Last = min(life.First, state.Events[0].Time), max(life.Last, state.Events[n-1].Time)
	}
	_, began := state.First(datatypes.Submit)
	_, ended := state.Ending()
	life.Complete = began && ended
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
		return cmp.Or(cmp.Compare(b.Largest, a.Largest), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Group, b.Group))
	}}
	byStages = order{most: 20_000, compare: func(a, b Job) int {
		return cmp.Or(cmp.Compare(b.Stages, a.Stages), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Group, b.Group))
	}}
)

// Ranking holds the first jobs in some order, and some that will turn out not to be.
type Ranking struct {
	Jobs   []Job
	Weight int
	// Cutoff, unless it is 0, is the number of Jobs that are in order and fill the ranking by themselves.
	Cutoff int
}

// admits reports whether the job could be among the first. It reads the job's ID, group and counts only.
func (r *Ranking) admits(o order, row Job) bool {
	return r.Cutoff == 0 || o.compare(row, r.Jobs[r.Cutoff-1]) < 0
}

func (r *Ranking) add(o order, more ...Job) {
	for _, row := range more {
		if r.admits(o, row) {
			r.Jobs = append(r.Jobs, row)
			r.Weight += row.weight()
			if r.Weight > 2*o.most {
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
	for i, row := range r.Jobs {
		r.Weight += row.weight()
		if r.Weight >= o.most {
			r.Cutoff = i + 1
			r.Jobs = slices.Delete(r.Jobs, r.Cutoff, len(r.Jobs))
			return
		}
	}
}
