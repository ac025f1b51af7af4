package explain

import (
	"bytes"
	"fmt"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs"
	"example.com/jobstages/internal/words"
)

const timelineWidth = 72

// writeTimeline draws the stages and the job's endings to scale. What lies outside the trace is drawn at
// the nearer end.
func (c Case) writeTimeline(b *strings.Builder) {
	from, to := c.Extent()
	if from == to {
		return
	}
	column := func(t datatypes.Micros) int {
		return int(float64(min(max(t, from), to)-from) / float64(to-from) * (timelineWidth - 1))
	}
	stages, endings := bytes.Repeat([]byte{'.'}, timelineWidth), bytes.Repeat([]byte{' '}, timelineWidth)
	draw := func(s datatypes.Span, mark byte) {
		for i := column(s.First); i <= column(s.Last); i++ {
			stages[i] = mark
		}
	}
	for _, s := range c.Spans {
		draw(s, '=')
	}
	draw(c.Spans[jobs.Largest(c.Spans)], '#')
	legend := "# largest stage   = other stages   . pause"
	for _, m := range c.Events {
		if datatypes.AnyJob.Has(m.Type) {
			endings[column(m.Time)] = '^'
		}
	}
	fmt.Fprintf(b, "\n  %-*s%*s\n  %s\n", timelineWidth/2, words.Clock(from), timelineWidth/2, words.Clock(to), stages)
	if endings = bytes.TrimRight(endings, " "); len(endings) > 0 {
		fmt.Fprintf(b, "  %s\n", endings)
		legend += "   ^ the job ends"
	}
	fmt.Fprintf(b, "  %s\n", legend)
}
