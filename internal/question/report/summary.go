package report

import (
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/words"
)

type headline struct{ Value, Label, Detail string }

// selected names a selected job: "finished job", "selected job", or just "job" if all are.
func (r report) selected() string {
	switch {
	case r.selectsAll():
		return r.terms.Job
	case r.Query.Endings() == datatypes.EndedByFinish:
		return "finished " + r.terms.Job
	}
	return "selected " + r.terms.Job
}

func (r report) title() string {
	stages := words.Capital(r.terms.Stage)
	switch {
	case len(r.Where) > 0:
		return fmt.Sprintf("%ss of %ss, where %s", stages, r.selected(), words.Name(strings.Join(r.Where, " and ")))
	case r.selectsAll():
		return fmt.Sprintf("%ss of all %ss", stages, r.terms.Job)
	}
	return fmt.Sprintf("%ss of %ss", stages, r.selected())
}

// plural and verb agree with a count of n.
func plural(n int64, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

func verb(n int64, stem string) string {
	if n == 1 {
		return stem + "s"
	}
	return stem
}

// opening is the sentences that the page starts with.
func (r report) opening() (sentences []string) {
	if r.hasFlood() {
		sentences = append(sentences, r.flood())
	}
	if r.showsLargest() {
		sentences = append(sentences, r.largest())
	}
	if !r.selectsAll() {
		sentences = append(sentences, r.share())
	}
	if len(r.Where) > 0 {
		sentences = append(sentences, r.shareThatPasses())
	}
	if r.hasResubmissions() || !r.Stats.BatchLog {
		sentences = append(sentences, r.laterStages())
	}
	return sentences
}

// largest says whose the largest stage was, and when.
func (r report) largest() string {
	s := r.sum.Largest[0]
	text := fmt.Sprintf("The largest %s began at %s: %s %s had %s", r.terms.Stage, r.clock.Instant(s.First), r.terms.Job, r.jobName(s.Job),
		words.Count(s.Count, r.terms.Submit))
	if s.Last > s.First {
		text += " within " + words.Duration(s.Last-s.First)
	}
	text += "."
	if r.hasWaits() && s.Started > 0 {
		text += " Their mean wait was " + meanWait(s.WaitMillis, s.Started) + "."
	}
	if r.hasEndings() && s.Ended > 0 {
		text += " Of those that ended, " + failedShare(s.Failed, s.Ended) + " failed."
	}
	return text
}

// share says how much of the input the selected jobs hold. Both counts include repeats, since those of other jobs are not known.
func (r report) share() string {
	jobs, held, read := r.sum.Whole.Jobs, r.Summary.SelectedSubmits, r.Summary.Submits
	text := fmt.Sprintf("The %s %s %s of the %s read.", words.Count(jobs, r.selected()), verb(jobs, "hold"), words.Share(held, read), words.Count(read, r.terms.Submit))
	if 2*held < read {
		text += fault.Messagef(" To take in the rest, use {ended_by} any.").AsFlags()
	}
	return text
}

// distinctSubmits counts those of the selected jobs, without repeats, whether they pass the tests of Where or not.
func (r report) distinctSubmits() int64 { return r.Summary.SelectedSubmits - r.Summary.Repeats }

// shareThatPasses says how much the tests of Where keep.
func (r report) shareThatPasses() string {
	all := words.Count(r.distinctSubmits(), r.terms.Submit)
	whose := "the " + all + " read"
	if !r.selectsAll() {
		whose = fmt.Sprintf("the %ss' %s", r.selected(), all)
	}
	return fault.Messagef("{where} keeps %s of %s.", words.Share(r.sum.Submits, r.distinctSubmits()), whose).AsFlags()
}

// submitsRead is what the count of the page's SUBMITs is set against.
func (r report) submitsRead() string {
	switch {
	case r.selectsAll():
		return "of " + words.Number(r.distinctSubmits()) + " read"
	case r.Summary.Repeats > 0:
		return "of " + words.Number(r.Summary.Submits) + " read, with repeats"
	}
	return "of " + words.Number(r.Summary.Submits) + " read"
}

// laterStages says whether the stages after a job's first are new work.
func (r report) laterStages() string {
	t, later, fresh := r.terms, r.sum.LaterStages(), r.sum.LaterWithNewTasks
	switch {
	case later == 0 && r.hasPairs():
		return fmt.Sprintf("No %s has more than one %s.", r.part(), t.Stage)
	case later == 0:
		return fmt.Sprintf("No %s has more than one %s.", r.selected(), t.Stage)
	}
	text := fmt.Sprintf("%s %s after a %s's first", words.Count(later, t.Stage), verb(later, "come"), r.part())
	switch {
	case r.sum.JobsWithoutTasks > 0:
		return fmt.Sprintf("%s. Which of them bring new %ss is not known, since the input does not tell %[2]ss apart.", text, t.Task)
	case !r.hasResubmissions():
		return text + "."
	}
	text = fmt.Sprintf("%s: %s %s new %ss, and %s only %s earlier ones.", text, words.Number(fresh), verb(fresh, "bring"), t.Task,
		words.Number(later-fresh), verb(later-fresh, "resubmit"))
	if r.FromKind != 0 && fresh > 0 {
		text += fault.Messagef(" A %s from before {from} counts as new when it comes back.", t.Task).AsFlags()
	}
	return text
}

func (r report) headlines() []headline {
	t, d := r.terms, r.sum
	count := func(n int64, noun, rest, detail string) headline {
		return headline{words.Number(n), plural(n, noun) + rest, detail}
	}
	without := ""
	if n := d.Whole.Jobs - d.Whole.WithSubmit; n > 0 || !r.selectsAll() {
		without = words.Number(n) + " with no " + t.Submit
	}
	all := []headline{
		count(d.Whole.Jobs, r.selected(), "", without),
		count(d.Submits, t.Submit, "", r.submitsRead()),
		count(d.Stages, t.Stage, "", words.Count(d.Whole.WithSeveralStages, t.Job)+" with more than one"),
	}
	if f := d.Floods.Highest; r.hasFlood() {
		all = slices.Insert(all, 0, count(f.PeakJobs, t.Task, " at once in the highest peak", t.Job+" "+r.whose(f.Key)))
	}
	if len(d.Largest) > 0 {
		all = append(all, count(d.Largest[0].Count, t.Submit, " in the largest "+t.Stage, t.Job+" "+r.jobName(d.Largest[0].Job)))
	}
	if d.Submits > 0 && r.hasResubmissions() {
		all = append(all, headline{words.Share(d.Resubmits, d.Submits), "resubmissions", words.Count(d.Resubmits, t.Submit) + " of a " + t.Task + " seen before"})
	}
	return all
}
