package publish

import (
	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
	"example.com/jobstages/internal/words"
)

// warnings returns the readers' own, and those that take all files to see.
func (t Target) warnings(all *Stats) (warnings []fault.Message) {
	warnings = input.Warnings(all.Files)
	tasks, jobs := all.Counts(spec.Tasks), all.Counts(spec.Jobs)
	if coverDifferentTimes(tasks, jobs) {
		warnings = append(warnings, fault.Messagef("the two tables cover different times (task events %d s to %d s, "+
			"job events %d s to %d s), so jobs may lack SUBMITs or their ending",
			tasks.First/1e6, tasks.Last/1e6, jobs.First/1e6, jobs.Last/1e6))
	}
	both := tasks
	both.Add(jobs)
	switch ranged := t.Spec.HasRange(); {
	case ranged && both.Rows == 0:
		warnings = append(warnings, fault.Messagef("no row lies in the range of {from} and {to}"))
	case !ranged && all.Trace && all.BareTimes && tasks.Timed && both.Last < both.First.Plus(datatypes.MicrosOf(t.Spec.Gap)):
		warnings = append(warnings, fault.Messagef("the whole input spans %s, less than one gap; if its times are not in microseconds, set {time_unit}",
			words.Duration(both.Last-both.First)))
	}
	return warnings
}

// coverDifferentTimes reports whether one table stops so far short of the other that it must lack rows.
// A sparse table gets more slack, since its first and last rows fall far from its bounds by chance.
func coverDifferentTimes(a, b rows.Counts) bool {
	const minSlack, slackInRows = 600e6, 20
	fallsShort := func(c, other rows.Counts) bool {
		slack := max(minSlack, slackInRows*float64(c.Last-c.First)/float64(c.Rows))
		return float64(max(c.First-other.First, other.Last-c.Last)) > slack && (c.Rows >= slackInRows ||
			float64(max(c.First-other.Last, other.First-c.Last)) > minSlack)
	}
	return a.Timed && b.Timed && (fallsShort(a, b) || fallsShort(b, a))
}
