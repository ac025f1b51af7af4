package digest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/words"
)

// Digest sums up jobs. Digests add up, in any order, to the same counts and lists. Its size grows with
// the number of groups, and not with that of jobs.
type Digest struct {
	Params Params
	// Counts is of all jobs. It takes each part of a job that is split by columns for a job, and Whole does not.
	Counts
	Whole Whole
	// Groups is keyed by the value of Params.By, as [words.Name] shows it, or by a job.Key's Group in digits.
	// The key is empty for the jobs that lack the value.
	Groups map[string]*Counts
	// ByLargest and ByStages hold the jobs that the digest lists.
	ByLargest, ByStages Ranking
	Floods              Floods
}

// Whole counts each job once, however many parts it is split into.
type Whole struct {
	Jobs, WithSubmit, WithSeveralStages int64

	// latest is the job that was added last, and stages counts its stages so far. The parts of a job come together.
	latest datatypes.Optional[int64]
	stages int64
}

func (w *Whole) addPart(id datatypes.JobID, stages int64) {
	if job := (datatypes.Optional[int64]{Value: int64(id), Present: true}); job != w.latest {
		w.latest, w.stages = job, 0
		w.Jobs++
	}
	before := w.stages
	w.stages += stages
	if before == 0 && w.stages > 0 {
		w.WithSubmit++
	}
	if before <= 1 && w.stages > 1 {
		w.WithSeveralStages++
	}
}

func (w *Whole) add(o Whole) {
	w.Jobs += o.Jobs
	w.WithSubmit += o.WithSubmit
	w.WithSeveralStages += o.WithSeveralStages
}

// New returns the digest of no jobs.
func New(p Params) Digest {
	return Digest{Params: p, Groups: map[string]*Counts{}}
}

// AddJob takes in a job that is merged at the FoldGap of [Params.Bins]. It keeps none of the job's memory.
func (d *Digest) AddJob(state *job.State) {
	stages := stagesOf(state.Submits, d.Params.Gap)
	counts := countJob(d.Params, state, stages)
	key := groupOf(d.Params.By, state)
	d.Counts.Add(&counts)
	d.Whole.addPart(state.ID, counts.Stages)
	if d.Params.By != "" {
		d.group(key).Add(&counts)
	}
	if len(state.Spans) == 0 {
		return
	}
	if len(state.Rows) > 0 {
		d.Floods.addJob(state, d.Params.Gap)
	}
	row := Job{ID: state.ID, Group: key, Stages: counts.Stages, Largest: job.MostSubmits(stages.Spans)}
	large := d.ByLargest.admits(byLargest, row)
	split := row.Stages > 1 && d.ByStages.admits(byStages, row)
	if large || split {
		row.Outcome = state.Outcome()
		row.Lifetime = lifetimeOf(state)
		row.Timeline = stages.Timeline(fewStages)
	}
	if large {
		d.ByLargest.add(byLargest, row)
	}
	if split {
		d.ByStages.add(byStages, row)
	}
}

// stagesOf merges at gap. It copies only if spans join, since a job may have millions.
func stagesOf(s job.Submits, gap datatypes.Micros) job.Submits {
	for i := 1; i < len(s.Spans); i++ {
		if !s.Spans[i].Apart(s.Spans[i-1], gap) {
			return s.Merged(gap)
		}
	}
	return s
}

// Add takes in another digest of the same parameters, which must not be used afterwards.
func (d *Digest) Add(o Digest) {
	d.Counts.Add(&o.Counts)
	d.Whole.add(o.Whole)
	d.Floods.add(o.Floods)
	if len(d.Groups) < len(o.Groups) {
		d.Groups, o.Groups = o.Groups, d.Groups
	}
	for key, counts := range o.Groups {
		d.group(key).Add(counts)
	}
	d.ByLargest.add(byLargest, o.ByLargest.Jobs...)
	d.ByStages.add(byStages, o.ByStages.Jobs...)
}

// MeasureAllTimes makes 0 and 2^63-1 times like any other, as they are in a log that is not a trace.
func (d *Digest) MeasureAllTimes() {
	for _, c := range append(slices.Collect(maps.Values(d.Groups)), &d.Counts) {
		c.Timing.add(c.AtLimits)
		c.AtLimits = Timing{}
	}
}

// Lists returns the jobs with the largest stages, and those with the most stages if they have several.
// Each list starts with its greatest, and a job may be in both.
func (d *Digest) Lists() (largest, mostSplit []Job) {
	d.ByLargest.trim(byLargest)
	d.ByStages.trim(byStages)
	return d.ByLargest.Jobs, d.ByStages.Jobs
}

func (d *Digest) group(key string) *Counts {
	counts := d.Groups[key]
	if counts == nil {
		counts = &Counts{}
		d.Groups[key] = counts
	}
	return counts
}

func groupOf(by string, state *job.State) string {
	if by == ByClass {
		by = "scheduling_class"
	}
	value, present := state.Attribute(by)
	switch {
	case by == ByColumns:
		return strconv.FormatInt(state.Group, 10)
	case by == ByOutcome:
		return state.Outcome()
	case by == ByUser && present:
		return strings.Clone(words.Name(value.Text))
	case present:
		return strconv.FormatInt(value.Number, 10)
	}
	return ""
}
