package digest

import (
	"cmp"
	"math"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
)

// The indexes of the measures that a digest reads, if jobs have them. Both are sums.
const (
	WaitMeasure = iota
	FailedMeasure
)

// BySize sums up the waits and endings of a batch log's submissions, binned as [Counts.StageSizes].
type BySize struct {
	// WaitMillis adds up the waits of the Started. Whole numbers add up alike in any order.
	Started, WaitMillis Histogram `json:",omitempty"`
	Ended, Failed       Histogram `json:",omitempty"`
}

func (b *BySize) add(o BySize) {
	b.Started.addAll(o.Started)
	b.WaitMillis.addAll(o.WaitMillis)
	b.Ended.addAll(o.Ended)
	b.Failed.addAll(o.Failed)
}

// Stage is one of the largest stages. Its other counts are as in [BySize].
type Stage struct {
	Job datatypes.JobID
	datatypes.Span
	Started, WaitMillis, Ended, Failed int64 `json:",omitempty"`
}

// maxLargest is the number of [Counts.Largest].
const maxLargest = 50

// CompareStages puts the larger stage first, and of equal ones the earlier.
func CompareStages(a, b Stage) int {
	if a.Count != b.Count {
		return cmp.Compare(b.Count, a.Count)
	}
	return slices.Compare(
		[]int64{int64(a.First), int64(a.Job), int64(a.Last), a.Started, a.WaitMillis, a.Ended, a.Failed},
		[]int64{int64(b.First), int64(b.Job), int64(b.Last), b.Started, b.WaitMillis, b.Ended, b.Failed})
}

func (c *Counts) addIfLargest(s Stage) {
	if len(c.Largest) == maxLargest && CompareStages(s, c.Largest[maxLargest-1]) >= 0 {
		return
	}
	c.Largest = c.Largest[:min(len(c.Largest), maxLargest-1)]
	place, _ := slices.BinarySearchFunc(c.Largest, s, CompareStages)
	c.Largest = slices.Insert(c.Largest, place, s)
}

func (c *Counts) countStages(id datatypes.JobID, stages job.Submits) {
	var waits, failures []job.Sum
	if len(stages.Sums) > 0 {
		waits, failures = stages.SumsOf(WaitMeasure), stages.SumsOf(FailedMeasure)
	}
	for i, span := range stages.Spans {
		s := Stage{Job: id, Span: span}
		if waits != nil {
			s.Started, s.WaitMillis = waits[i].Count, int64(math.Round(1000*waits[i].Float()))
			s.Ended, s.Failed = failures[i].Count, int64(failures[i].Float())
		}
		bin := bitLength(s.Count)
		c.StageSizes.add(bin, 1)
		c.StageLengths.add(bitLength(int64(uint64(span.Last-span.First)/1e6)), 1)
		c.Started.add(bin, s.Started)
		c.WaitMillis.add(bin, s.WaitMillis)
		c.Ended.add(bin, s.Ended)
		c.Failed.add(bin, s.Failed)
		c.addIfLargest(s)
	}
}
