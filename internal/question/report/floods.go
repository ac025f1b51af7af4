package report

import (
	"fmt"
	"slices"
	"strconv"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/question/table"
	"example.com/jobstages/internal/words"
)

// hasFlood reports whether the log says how many of a session's jobs were there at once.
func (r report) hasFlood() bool { return r.Stats.Ends && r.sum.Floods.Highest.Count > 0 }

// hasQueue leaves out logs that are compared, since their jobs did not wait behind each other.
func (r report) hasQueue() bool {
	return r.Stats.Starts && r.sum.Floods.All.Step > 0 && !r.comparesLogs()
}

// whose names a user, and the group if the sessions are found apart for each.
func (r report) whose(key job.Key) string {
	if group := r.groupLabel(strconv.FormatInt(key.Group, 10)); key.Group != 0 && group != "" {
		return fmt.Sprintf("%s (%s)", r.jobName(key.ID), group)
	}
	return r.jobName(key.ID)
}

// flood is the sentence that the page of a batch log starts with.
func (r report) flood() string {
	f := r.sum.Floods.Highest
	return fmt.Sprintf("The highest peak is that of the %s that began at %s: %s %s had %s in the system at once, out of its %s.",
		r.terms.Stage, r.clock.Instant(f.First), r.terms.Job, r.whose(f.Key), words.Count(f.PeakJobs, r.terms.Task), words.Count(f.Count, r.terms.Submit))
}

// waitingJobs has a row for each step and user. Those of all other users together have no name.
func (r report) waitingJobs() chart {
	columns := slices.Concat(r.timeColumn("from"), table.Texts("job_id"), table.Numbers("waiting"))
	return chart{id: "waiting-jobs", whole: true, columns: columns, write: func(_ group, row func() *table.Writer) {
		all := &r.sum.Floods.All
		write := func(name string, waited []int64) {
			for i, seconds := range waited {
				if seconds > 0 {
					w := row()
					r.writeTime(w, datatypes.Micros(digest.RoundDown(all.First, all.Step)+int64(i)*all.Step)*digest.Minute)
					w.Text(name)
					writeRatio(w, 1, seconds, all.Step*60)
				}
			}
		}
		others := all.Waited(all)
		for _, user := range r.sum.Floods.Users {
			waited := user.Waited(all)
			write(r.whose(user.Whose.Key), waited)
			for i := range waited {
				others[i] -= waited[i]
			}
		}
		write("", others)
	}}
}

var stageLengths = chart{id: "stage-lengths", columns: append(table.Ints("from_s", "below_s", "count"), table.Numbers("percent")...), write: func(g group, row func() *table.Writer) {
	for _, bin := range g.StageLengths {
		w := row()
		w.Int(1<<bin.At/2, 1<<bin.At, bin.N)
		writeRatio(w, 100, bin.N, g.Stages)
	}
}}
