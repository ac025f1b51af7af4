package explain

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
)

const timelineWidth = 72

// writeTimeline draws the stages and the job's endings to scale. What lies outside the trace is drawn beyond
// a bar at that end.
func (e explanation) writeTimeline(b *strings.Builder) {
	from, to := e.extent()
	if from == to {
		return
	}
	stages, endings := bytes.Repeat([]byte{'.'}, timelineWidth), bytes.Repeat([]byte{' '}, timelineWidth)
	left, right := 0, timelineWidth-1
	first, last := e.Spans[0].First, e.Spans[len(e.Spans)-1].Last
	if ending, ended := e.Ending(); ended {
		first, last = min(first, ending.Time), max(last, ending.Time)
	}
	if e.edge.Trace && first == datatypes.BeforeTrace {
		stages[1] = '|'
		left = 2
	}
	if e.edge.Trace && last == datatypes.AfterTrace {
		stages[right-1] = '|'
		right -= 2
	}
	column := func(t datatypes.Micros) int {
		switch {
		case t < from:
			return 0
		case t > to:
			return timelineWidth - 1
		}
		return left + int(float64(uint64(t-from))/float64(uint64(to-from))*float64(right-left))
	}
	draw := func(s datatypes.Span, mark byte) {
		for i := column(s.First); i <= column(s.Last); i++ {
			if stages[i] != '|' {
				stages[i] = mark
			}
		}
	}
	for _, s := range e.Spans {
		draw(s, '=')
	}
	draw(e.Spans[job.Largest(e.Spans)], '#')
	for _, event := range e.Events {
		if datatypes.AnyJob.Has(event.Type) {
			endings[column(event.Time)] = '^'
		}
	}

	half := (right - left + 1) / 2
	fmt.Fprintf(b, "\n  %*s%-*s%*s\n  %s\n", left, "", half, e.clock.Format(from), half, e.clock.Format(to), stages)
	legend := fmt.Sprintf("# largest %s   = other %[1]ss   . pause", e.terms.Stage)
	endings = bytes.TrimRight(endings, " ")
	if len(endings) > 0 {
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
func (e explanation) extent() (first, last datatypes.Micros) {
	var times []datatypes.Micros
	for _, s := range e.Spans {
		times = append(times, s.First, s.Last)
	}
	for _, event := range e.Events {
		times = append(times, event.Time)
	}
	times = slices.DeleteFunc(times, func(t datatypes.Micros) bool { return !e.edge.Measured(t) })
	if len(times) == 0 {
		return 0, 0
	}
	return slices.Min(times), slices.Max(times)
}
