package explain

import (
	"fmt"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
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
		return text + "\n" + w.indented("("+note+")")
	default:
		return text + "  " + note + "\n"
	}
}

// indented is a line between the rows.
func (w *widths) indented(text string) string { return strings.Repeat(" ", w[0]+6) + text + "\n" }

func (e explanation) writeStages(b *strings.Builder) {
	t, timeline := e.terms, e.Timeline(few)
	fmt.Fprintf(b, "\n%s in %s, at a gap of %s:\n", words.Count(job.CountSubmits(e.Spans), t.Submit),
		words.Count(int64(len(e.Spans)), t.Stage), words.Duration(e.Query.StageGap()))
	var w widths
	head := row{t.Stage, "start", "length", t.Submit + "s", t.Task + "s", "new " + t.Task + "s"}
	w.fit(head)
	for _, s := range timeline {
		if s.Stages == 1 {
			w.fit(e.row(s))
		}
	}
	b.WriteString(w.line(head))
	largest := int64(job.Largest(e.Spans) + 1)
	for i, s := range timeline {
		if s.Stages > 1 {
			b.WriteString(w.indented("... " + e.joined(s) + " ..."))
			continue
		}
		if i > 0 && timeline[i-1].Stages == 1 {
			b.WriteString(w.indented("pause: " + e.between(timeline[i-1].Last, s.First)))
		}
		var notes []string
		if s.Number == largest {
			notes = append(notes, "largest")
		}
		if e.edge.Cuts(s.Span, e.Query.StageGap()) {
			notes = append(notes, "at edge")
		}
		b.WriteString(w.line(e.row(s), notes...))
	}
}

func (e explanation) row(s job.Stretch) row {
	r := row{words.Number(s.Number), e.clock.Format(s.First), e.between(s.First, s.Last), words.Number(s.Count), "?", "?"}
	if s.Tasks > 0 {
		r[4], r[5] = words.Number(s.Tasks), words.Number(s.NewTasks)
	}
	return r
}

// joined sums up the stages that get no row.
func (e explanation) joined(s job.Stretch) string {
	t := e.terms
	text := words.Count(s.Stages, t.Stage) + " with " + words.Count(s.Count, t.Submit)
	if e.HasTasks() {
		text += " and " + words.Count(s.NewTasks, "new "+t.Task)
	}
	return text
}

// between words the time from a to b, which was not measured if one of them lies outside the trace.
func (e explanation) between(a, b datatypes.Micros) string {
	if !e.edge.Measured(a) || !e.edge.Measured(b) {
		return "unknown"
	}
	return words.Duration(b - a)
}
