package digest

import (
	"math/bits"
	"slices"

	"example.com/jobstages/datatypes"
	jobs "example.com/jobstages/internal/job"
)

// Counts sums up a set of jobs. There may be one for each of very many users, so what is zero takes no room.
type Counts struct {
	Jobs, JobsWithoutSubmit, SplitJobs, Stages, Submits int64 `json:",omitempty"`
	// Resubmits counts the SUBMITs of a task that its job had submitted before, and LaterWithNewTasks the
	// stages after a job's first that hold a task's first SUBMIT. Both leave out the JobsWithoutTasks,
	// whose input has no task index.
	Resubmits, LaterWithNewTasks, JobsWithoutTasks int64 `json:",omitempty"`
	// StageSizes and StagesPerJob are binned by the count's length in bits.
	StageSizes, StagesPerJob Histogram `json:",omitempty"`
	// Pauses is binned as [BinEnd] says. ShortPauses counts those within [Params.FoldGap].
	Pauses      Histogram `json:",omitempty"`
	ShortPauses int64     `json:",omitempty"`
	// LaterAtGap and DifferingAtGap are binned by the index in [Params.Gaps]. They count the stages after a
	// job's first at that gap, and the jobs whose result there differs from that at [Params.Gap].
	LaterAtGap, DifferingAtGap Histogram `json:",omitempty"`
	// OverTime counts the SUBMITs, if the jobs are grouped.
	OverTime Series `json:",omitzero"`
}

// JobsWithSubmit counts the jobs that have a result.
func (c *Counts) JobsWithSubmit() int64 { return c.Jobs - c.JobsWithoutSubmit }

// LaterStages counts the stages after a job's first.
func (c *Counts) LaterStages() int64 { return c.Stages - c.JobsWithSubmit() }

// Add takes in the counts of other jobs, and shares no memory with them.
func (c *Counts) Add(o *Counts) {
	c.Jobs += o.Jobs
	c.JobsWithoutSubmit += o.JobsWithoutSubmit
	c.SplitJobs += o.SplitJobs
	c.Stages += o.Stages
	c.Submits += o.Submits
	c.Resubmits += o.Resubmits
	c.LaterWithNewTasks += o.LaterWithNewTasks
	c.JobsWithoutTasks += o.JobsWithoutTasks
	c.ShortPauses += o.ShortPauses
	c.StageSizes.addAll(o.StageSizes)
	c.StagesPerJob.addAll(o.StagesPerJob)
	c.Pauses.addAll(o.Pauses)
	c.LaterAtGap.addAll(o.LaterAtGap)
	c.DifferingAtGap.addAll(o.DifferingAtGap)
	c.OverTime.addAll(o.OverTime)
}

// countJob counts one job, from its SUBMITs merged at the fold's gap and at the stages'.
func countJob(p Params, spans []datatypes.Span, stages jobs.Submits) Counts {
	if len(spans) == 0 {
		return Counts{Jobs: 1, JobsWithoutSubmit: 1}
	}
	c := Counts{Jobs: 1, Stages: int64(len(stages.Spans)), Submits: jobs.CountSubmits(spans)}
	if c.Stages > 1 {
		c.SplitJobs = 1
	}
	c.StagesPerJob.add(bitLength(c.Stages), 1)
	for _, s := range stages.Spans {
		c.StageSizes.add(bitLength(s.Count), 1)
	}
	c.countTasks(stages)
	c.countPauses(spans, p.Gap)
	if len(spans) > 1 {
		c.countAtGaps(spans, p.Gaps(), jobs.MostSubmits(stages.Spans))
	}
	if p.By != "" {
		c.OverTime = seriesOf(spans)
	}
	return c
}

func bitLength(n int64) int64 { return int64(bits.Len64(uint64(n))) }

func (c *Counts) countTasks(stages jobs.Submits) {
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

func (c *Counts) countPauses(spans []datatypes.Span, gap datatypes.Micros) {
	for i, s := range spans {
		// Nothing was measured between events that are only known to lie before or after the trace.
		if s.First.InTrace() {
			c.ShortPauses += s.Count - 1
			if i > 0 && spans[i-1].Last.InTrace() {
				c.Pauses.add(pauseBin(s.First-spans[i-1].Last, gap), 1)
			}
		}
	}
}

func (c *Counts) countAtGaps(spans []datatypes.Span, gaps []datatypes.Micros, result int64) {
	stages := slices.Clone(spans)
	for i, gap := range gaps {
		stages = datatypes.Merge(stages, gap)
		c.LaterAtGap.add(int64(i), int64(len(stages)-1))
		if jobs.MostSubmits(stages) != result {
			c.DifferingAtGap.add(int64(i), 1)
		}
	}
}
