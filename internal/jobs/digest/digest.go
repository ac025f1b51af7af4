package digest

import (
	"cmp"
	"math/bits"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs"
)

// tableJobs is how many of the largest jobs the table lists.
const tableJobs = 500

// Digest sums up jobs. Digests add up, in any order, to the same result.
type Digest struct {
	Gap datatypes.Micros

	Jobs, JobsWithoutSubmit, SplitJobs, Stages, Submits int64
	// Resubmits counts the SUBMITs of a task that its job had submitted before. It is meaningless if
	// there are any JobsWithoutTasks.
	Resubmits, JobsWithoutTasks int64
	// StageSizes and StagesPerJob are keyed by the count's length in bits.
	StageSizes, StagesPerJob map[int]int64
	// Pauses is keyed by [pauseBin]. ShortPauses counts those too short for it.
	Pauses      map[int]int64
	ShortPauses int64
	// AtGaps counts as changed a job whose result differs from that at Gap.
	AtGaps []datatypes.GapEffect

	// Largest holds at least the tableJobs largest jobs. None with a result below Cutoff is among those.
	Largest []Job
	Cutoff  int64
}

// Job is a row of the table.
type Job struct {
	ID      datatypes.JobID
	Outcome string
	// Tasks and LargestTasks are 0 if the input has no task index.
	Stages, Submits, Tasks, LargestTasks int64
	Largest                              datatypes.Span
	// Timeline holds the stages, joined where they are too close to draw apart, within From and To.
	Timeline []datatypes.Span
	From, To datatypes.Micros
}

// New returns the digest of no jobs.
func New(p Params) Digest {
	d := Digest{Gap: p.Gap, StageSizes: map[int]int64{}, StagesPerJob: map[int]int64{}, Pauses: map[int]int64{}}
	for _, gap := range p.gaps() {
		d.AtGaps = append(d.AtGaps, datatypes.GapEffect{Gap: gap})
	}
	return d
}

// AddJob takes in a job that is merged at [Params.FoldGap].
func (d *Digest) AddJob(job *jobs.Job) {
	d.Jobs++
	if len(job.Spans) == 0 {
		d.JobsWithoutSubmit++
		return
	}
	stages := job.Merged(d.Gap)
	largest := jobs.Largest(stages.Spans)
	row := Job{
		ID: job.ID, Stages: int64(len(stages.Spans)), Submits: jobs.CountSubmits(stages.Spans),
		Tasks: stages.Merged(datatypes.AfterTrace).DistinctTasks()[0], Largest: stages.Spans[largest],
	}
	d.Stages += row.Stages
	d.Submits += row.Submits
	d.Resubmits += row.Submits - row.Tasks
	if row.Tasks == 0 {
		d.JobsWithoutTasks++
	}
	if row.Stages > 1 {
		d.SplitJobs++
	}
	d.StagesPerJob[bits.Len64(uint64(row.Stages))]++
	for _, s := range stages.Spans {
		d.StageSizes[bits.Len64(uint64(s.Count))]++
	}
	d.addPauses(job.Spans)
	d.addSensitivity(job.Spans, row.Largest.Count)

	if row.Largest.Count >= d.Cutoff {
		const pixels = 100
		row.Outcome, row.LargestTasks = job.Outcome(), stages.DistinctTasks()[largest]
		row.From, row.To = job.Extent()
		row.Timeline = slices.Clone(datatypes.Merge(stages.Spans, (row.To-row.From)/pixels))
		if d.Largest = append(d.Largest, row); len(d.Largest) > 2*tableJobs {
			d.trim()
		}
	}
}

func (d *Digest) addPauses(spans []datatypes.Span) {
	for i, s := range spans {
		// Nothing was measured between events that are only known to lie before or after the trace.
		if s.First.InTrace() {
			d.ShortPauses += s.Count - 1
			if i > 0 && spans[i-1].Last.InTrace() {
				d.Pauses[pauseBin(s.First-spans[i-1].Last, d.Gap)]++
			}
		}
	}
}

func (d *Digest) addSensitivity(spans []datatypes.Span, result int64) {
	stages := slices.Clone(spans)
	for i := range d.AtGaps {
		at := &d.AtGaps[i]
		stages = datatypes.Merge(stages, at.Gap)
		at.Stages += int64(len(stages))
		if stages[jobs.Largest(stages)].Count != result {
			at.Changed++
		}
	}
}

// Add takes in another digest of the same settings.
func (d *Digest) Add(o Digest) {
	d.Jobs += o.Jobs
	d.JobsWithoutSubmit += o.JobsWithoutSubmit
	d.SplitJobs += o.SplitJobs
	d.Stages += o.Stages
	d.Submits += o.Submits
	d.Resubmits += o.Resubmits
	d.JobsWithoutTasks += o.JobsWithoutTasks
	d.ShortPauses += o.ShortPauses
	for _, pair := range [][2]map[int]int64{{d.StageSizes, o.StageSizes}, {d.StagesPerJob, o.StagesPerJob}, {d.Pauses, o.Pauses}} {
		for bin, n := range pair[1] {
			pair[0][bin] += n
		}
	}
	for i, at := range o.AtGaps {
		d.AtGaps[i].Stages += at.Stages
		d.AtGaps[i].Changed += at.Changed
	}
	d.Largest = append(d.Largest, o.Largest...)
	d.trim()
}

// trim keeps just the largest jobs, in order.
func (d *Digest) trim() {
	slices.SortFunc(d.Largest, func(a, b Job) int {
		return cmp.Or(cmp.Compare(b.Largest.Count, a.Largest.Count), cmp.Compare(a.ID, b.ID))
	})
	if len(d.Largest) >= tableJobs {
		d.Largest = d.Largest[:tableJobs]
		d.Cutoff = d.Largest[tableJobs-1].Largest.Count
	}
}
