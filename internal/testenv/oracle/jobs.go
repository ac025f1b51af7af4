package oracle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An event's other cells follow from its time, task and type, so that they vary within a job. Some are empty.
func (e Event) priority() string { return pick(e.Time%7+e.Task, "", "0", "1", "2", "9") }
func (e Event) user() string     { return pick(e.Time%5+int64(e.Type), "bo", "", "al", "cy") }
func (e Event) class() string    { return pick(e.Time%11+int64(e.Type), "0", "3", "") }
func (e Event) logical() string  { return pick(e.Time%3+int64(e.Type), "", "sort", "index") }

func pick(n int64, values ...string) string { return values[n%int64(len(values))] }

// JobTable returns the output of the jobs command, for the jobs that [Trace.Stages] would select.
func (t Trace) JobTable(gap int64, endedBy ...int) string {
	selected := map[int64]bool{}
	for i, e := range slices.Concat(t.Jobs, t.Tasks) {
		if len(endedBy) == 0 || (i < len(t.Jobs) && slices.Contains(endedBy, e.Type)) {
			selected[e.Job] = true
		}
	}
	var b strings.Builder
	b.WriteString("job_id,user,scheduling_class,priority,logical_name,submit_us,schedule_us,end_us,outcome," +
		"tasks,submits,evictions,failures,kills,stages,largest\n")
	all := t.Stages(gap)
	for _, job := range slices.Sorted(maps.Keys(selected)) {
		priority, tasks, counts := "", map[int64]bool{}, map[int]int{}
		for _, e := range t.Tasks {
			if e.Job != job {
				continue
			}
			if counts[e.Type]++; e.Type == Submit {
				priority, tasks[e.Task] = max(priority, e.priority()), true
			}
		}
		var stages, largest int64
		for _, s := range all {
			if s.Job == job {
				stages, largest = stages+1, max(largest, s.Submits)
			}
		}
		outcome, end := t.outcome(job)
		fmt.Fprintf(&b, "%d,%s,%s,%s,%s,%s,%s,%s,%s,%d,%d,%d,%d,%d,%d,%d\n", job,
			t.earliest(job, Event.user), t.earliest(job, Event.class), priority, t.earliest(job, Event.logical),
			t.first(job, Submit), t.first(job, Schedule), end, outcome,
			len(tasks), counts[Submit], counts[Evict], counts[Fail], counts[Kill], stages, largest)
	}
	return b.String()
}

// earliest returns the value of the job's earliest job event that has one; at equal times, the smallest.
func (t Trace) earliest(job int64, value func(Event) string) (best string) {
	var at int64
	for _, e := range t.Jobs {
		if v := value(e); e.Job == job && v != "" && (best == "" || e.Time < at || (e.Time == at && v < best)) {
			best, at = v, e.Time
		}
	}
	return best
}

// first returns the time of the job's first job event of a type, or "".
func (t Trace) first(job int64, eventType int) string {
	return t.earliest(job, func(e Event) string {
		if e.Type != eventType {
			return ""
		}
		return fmt.Sprint(e.Time)
	})
}
