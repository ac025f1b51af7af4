package explain

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"example.com/jobstages/datatypes"
	jobs "example.com/jobstages/internal/job"
)

const timelineWidth = 72

// writeTimeline draws the stages and the job's endings to scale. What lies outside the trace is drawn beyond
// a bar at that end.
func (c Case) writeTimeline(b *strings.Builder) {
	from, to := c.extent()
	if from == to {
		return
	}
	stages, endings := bytes.Repeat([]byte{'.'}, timelineWidth), bytes.Repeat([]byte{' '}, timelineWidth)
	left, right := 0, timelineWidth-1
	first, last := c.Spans[0].First, c.Spans[len(c.Spans)-1].Last
	if ending, ended := c.Ending(); ended {
		first, last = min(first, ending.Time), max(last, ending.Time)
	}
	if first == datatypes.BeforeTrace {
		stages[1], left = '|', 2
	}
	if last == datatypes.AfterTrace {
		stages[right-1], right = '|', right-2
	}
	column := func(t datatypes.Micros) int {
		switch t {
		case datatypes.BeforeTrace:
			return 0
		case datatypes.AfterTrace:
			return timelineWidth - 1
		}
		return left + int(float64(t-from)/float64(to-from)*float64(right-left))
	}
	draw := func(s datatypes.Span, mark byte) {
		for i := column(s.First); i <= column(s.Last); i++ {
			if stages[i] != '|' {
				stages[i] = mark
			}
		}
	}
	for _, s := range c.Spans {
		draw(s, '=')
	}
	draw(c.Spans[jobs.Largest(c.Spans)], '#')
	for _, e := range c.Events {
		if datatypes.AnyJob.Has(e.Type) {
			endings[column(e.Time)] = '^'
		}
	}

	half := (right - left + 1) / 2
	fmt.Fprintf(b, "\n  %*s%-*s%*s\n  %s\n", left, "", half, c.when(from), half, c.when(to), stages)
	legend := fmt.Sprintf("# largest %s   = other %[1]ss   . pause", c.terms().Stage)
	if endings = bytes.TrimRight(endings, " "); len(endings) > 0 {
		fmt.Fprintf(b, "  %s\n", endings)
		legend += "   ^ the job ends"
	}
	if bytes.ContainsRune(stages, '|') {
		legend += "   | trace's edge"
	}
	fmt.Fprintf(b, "  %s\n", legend)
}

// extent returns the first and the last measured time among the bounds of the job's spans and its job
// events, or zeros if there is none.
func (c Case) extent() (first, last datatypes.Micros) {
	see := func(t datatypes.Micros) {
		if t.InTrace() {
			first, last = min(cmp.Or(first, t), t), max(last, t)
		}
	}
	for _, s := range c.Spans {
		see(s.First)
		see(s.Last)
	}
	for _, e := range c.Events {
		see(e.Time)
	}
	return first, last
}
