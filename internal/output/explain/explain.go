// Package explain words what is known of one job, for a terminal of 80 columns.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/words"
)

// A long list shows its first and last few entries, and of the stages also the largest few.
const (
	mostRows = 15
	few      = 4
)

// Case is a job with the settings that it was read under.
type Case struct {
	jobs.Job
	Gap     datatypes.Micros
	EndedBy datatypes.Endings
	Edge    jobs.Edge
	// TaskRows counts the job's task events of every type.
	TaskRows int64
	// Name is the job's name or number.
	Name   string
	Traits input.Traits
}

// Text returns the explanation.
func (c Case) Text() string {
	var b strings.Builder
	b.WriteString(c.verdict() + "\n")
	if len(c.Spans) > 0 {
		c.writeTimeline(&b)
		c.writeStages(&b)
	}
	if len(c.Spans) > 0 || len(c.Events) > 0 {
		c.writeMarks(&b)
		b.WriteString("\nTimes are days and time of day since the trace's time 0.\n")
	}
	return b.String()
}

// verdict is one sentence on why the main job gives the job a line or none.
func (c Case) verdict() string {
	fate := map[string]string{
		"finish": "it finished", "fail": "it failed", "kill": "it was killed", "lost": "it was lost",
		jobs.Running: "it has not ended in the input",
	}[c.Outcome()]
	switch selected := c.Selected(c.EndedBy); {
	case len(c.Events) == 0 && c.TaskRows == 0:
		return fmt.Sprintf("Job %d has no line: it is not in the input.", c.ID)
	case !selected:
		return fmt.Sprintf("Job %d has no line: %s, and only a job with a %s event gets one.", c.ID, fate, words.Endings(c.EndedBy))
	case len(c.Spans) == 0:
		return fmt.Sprintf("Job %d has no line: %s, but it has no SUBMIT of a task in the input.", c.ID, fate)
	}
	if i := slices.IndexFunc(c.Events, func(m jobs.Event) bool { return c.EndedBy.Has(m.Type) }); i >= 0 &&
		c.EndedBy != datatypes.AnyJob && !strings.Contains(c.EndedBy.String(), c.Outcome()) {
		fate = fmt.Sprintf("it has a %v event", c.Events[i].Type)
	}
	largest := jobs.Largest(c.Spans)
	which := "its only stage"
	if len(c.Spans) > 1 {
		which = fmt.Sprintf("stage %d, the largest of %s,", largest+1, words.Number(int64(len(c.Spans))))
	}
	count := c.Spans[largest].Count
	return fmt.Sprintf("Job %d has the line (%d,%d): %s, and %s has %s.", c.ID, c.ID, count, fate, which, words.Count(count, "SUBMIT"))
}

func (c Case) writeStages(b *strings.Builder) {
	fmt.Fprintf(b, "\n%s in %s, at a gap of %s:\n", words.Count(jobs.CountSubmits(c.Spans), "SUBMIT"),
		words.Count(int64(len(c.Spans)), "stage"), words.Duration(c.Gap))
	const row = "%7s  %-19s %16s %9s %8s  %s"
	line := func(cells ...any) { b.WriteString(strings.TrimRight(fmt.Sprintf(row, cells...), " ") + "\n") }
	line("stage", "start", "length", "SUBMITs", "tasks", "")
	tasks, largest, previous := c.DistinctTasks(), jobs.Largest(c.Spans), -1
	for _, i := range c.shownStages() {
		s := c.Spans[i]
		if skipped := c.Spans[previous+1 : i]; len(skipped) > 0 {
			fmt.Fprintf(b, "%9s... %s with %s ...\n", "", words.Count(int64(len(skipped)), "stage"), words.Count(jobs.CountSubmits(skipped), "SUBMIT"))
		} else if i > 0 {
			fmt.Fprintf(b, "%11spause: %s\n", "", between(c.Spans[i-1].Last, s.First))
		}
		var notes []string
		if i == largest {
			notes = append(notes, "largest")
		}
		if c.Edge.Cuts(s, c.Gap) {
			notes = append(notes, "at edge")
		}
		distinct := "?"
		if tasks[i] > 0 {
			distinct = words.Number(tasks[i])
		}
		line(words.Number(int64(i+1)), words.Clock(s.First), between(s.First, s.Last), words.Number(s.Count), distinct, strings.Join(notes, ", "))
		previous = i
	}
}

// between words the time from a to b, which was not measured if one of them lies outside the trace.
func between(a, b datatypes.Micros) string {
	if a != b && (!a.InTrace() || !b.InTrace()) {
		return "unknown"
	}
	return words.Duration(b - a)
}

// shownStages returns the indexes of the stages that get a row, in order.
func (c Case) shownStages() []int {
	all := make([]int, len(c.Spans))
	for i := range all {
		all[i] = i
	}
	if len(all) <= mostRows {
		return all
	}
	shown := slices.Concat(all[:few], all[len(all)-few:])
	slices.SortStableFunc(all, func(a, b int) int { return cmp.Compare(c.Spans[b].Count, c.Spans[a].Count) })
	shown = append(shown, all[:few]...)
	slices.Sort(shown)
	return slices.Compact(shown)
}

func (c Case) writeMarks(b *strings.Builder) {
	if len(c.Events) == 0 {
		b.WriteString("\nIt has no job event in the input.\n")
		return
	}
	b.WriteString("\nJob events:\n")
	for i, m := range c.Events {
		switch {
		case len(c.Events) <= 2*few+1 || i < few || i >= len(c.Events)-few:
			fmt.Fprintf(b, "%9s%-19s %v\n", "", words.Clock(m.Time), m.Type)
		case i == few:
			fmt.Fprintf(b, "%9s... %s ...\n", "", words.Count(int64(len(c.Events)-2*few), "event"))
		}
	}
}
