package explain

import (
	"fmt"
	"strings"

	"example.com/jobstages/datatypes"
	jobs "example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question/report/digest"
	"example.com/jobstages/internal/words"
)

const terminalWidth = 80

// row holds a stage's number, start, length, SUBMITs, tasks and new tasks.
type row [6]string

// widths holds those of a row's columns.
type widths [len(row{})]int

func (w *widths) fit(r row) {
	for i, cell := range r {
		w[i] = max(w[i], len(cell))
	}
}

// line lays out a row. Its notes get a line of their own if there is no room beside it.
func (w *widths) line(r row, notes ...string) string {
	text := fmt.Sprintf("  %*s  %-*s", w[0], r[0], w[1], r[1])
	for i := 2; i < len(r); i++ {
		text += fmt.Sprintf("  %*s", w[i], r[i])
	}
	switch note := strings.Join(notes, ", "); {
	case note == "":
		return text + "\n"
	case len(text)+2+len(note) > terminalWidth:
		return text + "\n" + w.aside("("+note+")")
	default:
		return text + "  " + note + "\n"
	}
}

// aside is a line between the rows.
func (w *widths) aside(text string) string { return strings.Repeat(" ", w[0]+6) + text + "\n" }

func (c Case) writeStages(b *strings.Builder) {
	t, timeline := c.terms(), digest.Timeline(c.Submits, few)
	fmt.Fprintf(b, "\n%s in %s, at a gap of %s:\n", words.Count(jobs.CountSubmits(c.Spans), t.Submit),
		words.Count(int64(len(c.Spans)), t.Stage), words.Duration(c.Gap))
	var w widths
	head := row{t.Stage, "start", "length", t.Submit + "s", t.Task + "s", "new " + t.Task + "s"}
	w.fit(head)
	for _, s := range timeline {
		if s.Stages == 1 {
			w.fit(c.row(s))
		}
	}
	b.WriteString(w.line(head))
	largest := int64(jobs.Largest(c.Spans) + 1)
	for i, s := range timeline {
		if s.Stages > 1 {
			b.WriteString(w.aside("... " + c.joined(s) + " ..."))
			continue
		}
		if i > 0 && timeline[i-1].Stages == 1 {
			b.WriteString(w.aside("pause: " + between(timeline[i-1].Last, s.First)))
		}
		var notes []string
		if s.Number == largest {
			notes = append(notes, "largest")
		}
		if c.Edge.Cuts(s.Span, c.Gap) {
			notes = append(notes, "at edge")
		}
		b.WriteString(w.line(c.row(s), notes...))
	}
}

func (c Case) row(s digest.Stretch) row {
	r := row{words.Number(s.Number), c.when(s.First), between(s.First, s.Last), words.Number(s.Count), "?", "?"}
	if s.Tasks > 0 {
		r[4], r[5] = words.Number(s.Tasks), words.Number(s.NewTasks)
	}
	return r
}

// joined sums up the stages that get no row.
func (c Case) joined(s digest.Stretch) string {
	t := c.terms()
	text := words.Count(s.Stages, t.Stage) + " with " + words.Count(s.Count, t.Submit)
	if c.HasTasks() {
		text += " and " + words.Count(s.NewTasks, "new "+t.Task)
	}
	return text
}

// between words the time from a to b, which was not measured if one of them lies outside the trace.
func between(a, b datatypes.Micros) string {
	if !a.InTrace() || !b.InTrace() {
		return "unknown"
	}
	return words.Duration(b - a)
}
