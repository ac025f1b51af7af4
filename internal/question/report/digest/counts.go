package digest

import (
	"math/bits"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
)

// Counts sums up a set of jobs. There may be one for each of very many users, so what is zero takes no room.
type Counts struct {
	Jobs, JobsWithoutSubmit, Stages, Submits int64 `json:",omitempty"`
	// Resubmits counts the SUBMITs of a task that its job had submitted before, and LaterWithNewTasks the
	// stages after a job's first that hold a task's first SUBMIT. Both leave out the JobsWithoutTasks,
	// whose input has no task index.
	Resubmits, LaterWithNewTasks, JobsWithoutTasks int64 `json:",omitempty"`
	// StageSizes and StagesPerJob are binned by the count's length in bits, and StageLengths by that of the whole seconds.
	StageSizes, StagesPerJob, StageLengths Histogram `json:",omitempty"`
	// LaterAtGap and DifferingAtGap are binned by the index in [Params.Gaps]. They count the stages after a
	// job's first at that gap, and the jobs whose result there differs from that at [Params.Gap].
	LaterAtGap, DifferingAtGap Histogram `json:",omitempty"`
	BySize
	// Largest holds the largest stages, in the order of [CompareStages].
	Largest []Stage `json:",omitempty"`
	Timing
	// AtLimits is the timing that involves the times 0 and 2^63-1. In a trace those were not measured, but
	// whether the input is one is known only when all of it is read. See [Digest.MeasureAllTimes].
	AtLimits Timing `json:",omitzero"`
}

// JobsWithSubmit counts the jobs that have a result.
func (c *Counts) JobsWithSubmit() int64 { return c.Jobs - c.JobsWithoutSubmit }

// LaterStages counts the stages after a job's first.
func (c *Counts) LaterStages() int64 { return c.Stages - c.JobsWithSubmit() }

// Add takes in the counts of other jobs, and shares no memory with them.
func (c *Counts) Add(o *Counts) {
	c.Jobs += o.Jobs
	c.JobsWithoutSubmit += o.JobsWithoutSubmit
	c.Stages += o.Stages
	c.Submits += o.Submits
	c.Resubmits += o.Resubmits
	c.LaterWithNewTasks += o.LaterWithNewTasks
	c.JobsWithoutTasks += o.JobsWithoutTasks
	c.StageSizes.addAll(o.StageSizes)
	c.StagesPerJob.addAll(o.StagesPerJob)
	c.StageLengths.addAll(o.StageLengths)
	c.LaterAtGap.addAll(o.LaterAtGap)
	c.DifferingAtGap.addAll(o.DifferingAtGap)
	c.BySize.add(o.BySize)
	for _, s := range o.Largest {
		c.addIfLargest(s)
	}
	c.Timing.add(o.Timing)
	c.AtLimits.add(o.AtLimits)
}

// countJob counts one job, from its SUBMITs merged at the fold's gap and at the stages'.
func countJob(p Params, state *job.State, stages job.Submits) Counts {
	spans := state.Spans
	if len(spans) == 0 {
		return Counts{Jobs: 1, JobsWithoutSubmit: 1}
	}
	c := Counts{Jobs: 1, Stages: int64(len(stages.Spans)), Submits: job.CountSubmits(spans)}
	c.StagesPerJob.add(bitLength(c.Stages), 1)
	c.countStages(state.ID, stages)
	c.countTasks(stages)
	c.countTiming(p, spans)
	if len(spans) > 1 {
		c.countAtGaps(spans, p.Gaps(), job.MostSubmits(stages.Spans))
	}
	return c
}

func bitLength(n int64) int64 { return int64(bits.Len64(uint64(n))) }

func (c *Counts) countTasks(stages job.Submits) {
	if !stages.HasTasks() {
		c.JobsWithoutTasks = 1
		return
	}
	c.Resubmits = c.Submits
	for i, tasks := range stages.NewTasks() {
		c.Resubmits -= tasks
		if i > 0 && tasks > 0 {
			c.LaterWithNewTasks++
		}
	}
}

func (c *Counts) countTiming(p Params, spans []datatypes.Span) {
	timing := func(a, b datatypes.Micros) *Timing {
		if a.InTrace() && b.InTrace() {
			return &c.Timing
		}
		return &c.AtLimits
	}
	for i, s := range spans {
		timing(s.First, s.First).ShortPauses += s.Count - 1
		if i > 0 {
			before := spans[i-1].Last
			timing(before, s.First).Pauses.add(p.Bins().Of(uint64(s.First-before)), 1)
		}
		if p.By != "" {
			timing(s.Last, s.Last).OverTime.addSpan(s)
		}
	}
}

func (c *Counts) countAtGaps(spans []datatypes.Span, gaps []datatypes.Micros, result int64) {
	for i, stages := range job.AtGaps(spans, gaps) {
		c.LaterAtGap.add(int64(i), int64(len(stages)-1))
		if job.MostSubmits(stages) != result {
			c.DifferingAtGap.add(int64(i), 1)
		}
	}
}
