// Package explain is the command explain: a text about one job, for a terminal of 80 columns.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/question"
	"example.com/jobstages/internal/words"
)

// A long list shows its first and last few entries, and of the stages also the largest few.
const few = 4

// explanation is a job with the run that read it.
type explanation struct {
	*question.Input
	job.State
	// name is as the user gave it.
	name  string
	terms words.Terms
	clock words.Clock
	edge  job.Edge
}

// text returns the explanation.
func (e explanation) text() string {
	var b strings.Builder
	b.WriteString(e.headline() + "\n")
	if len(e.Spans) == 0 && len(e.Events) == 0 {
		return b.String()
	}
	if len(e.Spans) > 0 {
		e.writeTimeline(&b)
		e.writeStages(&b)
	}
	if e.Stats.HasJobTable {
		e.writeEvents(&b)
	}
	fmt.Fprintf(&b, "\nTimes are %v.\n", e.clock)
	return b.String()
}

// where names the rows that were read.
func (e explanation) where() string {
	if len(e.Where)+len(e.JobWhere) > 0 {
		return "in the rows that pass the tests"
	}
	if e.HasRange() {
		return "in the range read"
	}
	return "in the input"
}

// headline is one sentence on why the main job gives the job a line or none.
func (e explanation) headline() string {
	t := e.terms
	subject := fmt.Sprintf("%s %d", words.Capital(t.Job), e.ID)
	if e.Stats.Named {
		subject = words.Capital(t.Job) + " " + words.Name(e.name)
	}
	switch {
	case len(e.Events) == 0 && len(e.Spans) == 0 && e.Stats.SelectedRows == 0:
		return fmt.Sprintf("%s has no line: it is not %s.", subject, e.where())
	case !e.Stats.BatchLog && !e.Selected(e.Query.Endings()):
		return fmt.Sprintf("%s has no line: %s, and only a job with a %s event gets one.", subject, e.outcome(), words.Endings(e.Query.Endings()))
	case len(e.Spans) == 0:
		return fmt.Sprintf("%s has no line: %sit has no %s of a %s %s.", subject, e.outcomeAnd("but"), t.Submit, t.Task, e.where())
	}
	largest := job.Largest(e.Spans)
	count := e.Spans[largest].Count
	line, which := fmt.Sprintf("the line (%d,%d)", e.ID, count), "its only "+t.Stage
	if e.Stats.Named {
		line = "a line"
	}
	if len(e.Spans) > 1 {
		which = fmt.Sprintf("%s %s, the largest of %s,", t.Stage, words.Number(int64(largest+1)), words.Number(int64(len(e.Spans))))
	}
	return fmt.Sprintf("%s has %s: %s%s has %s.", subject, line, e.outcomeAnd("and"), which, words.Count(count, t.Submit))
}

// outcome says how the job ended, or by which other event it is selected.
func (e explanation) outcome() string {
	selecting := slices.IndexFunc(e.Events, func(event job.Event) bool { return e.Query.Endings().Has(event.Type) })
	ending, ended := e.Ending()
	switch {
	case !ended:
		return "it has not ended " + e.where()
	case selecting >= 0 && !e.Query.Endings().Has(ending.Type):
		return fmt.Sprintf("it has a %v event", e.Events[selecting].Type)
	}
	return map[datatypes.EventType]string{
		datatypes.Finish: "it finished", datatypes.Fail: "it failed", datatypes.Kill: "it was killed", datatypes.Lost: "it was lost",
	}[ending.Type]
}

// outcomeAnd starts a sentence with the job's outcome, if there is a job table.
func (e explanation) outcomeAnd(conjunction string) string {
	if !e.Stats.HasJobTable {
		return ""
	}
	return e.outcome() + ", " + conjunction + " "
}

func (e explanation) writeEvents(b *strings.Builder) {
	if len(e.Events) == 0 {
		fmt.Fprintf(b, "\nIt has no job event %s.\n", e.where())
		return
	}
	b.WriteString("\nJob events:\n")
	width := 0
	for _, event := range e.Events {
		width = max(width, len(e.clock.Format(event.Time)))
	}
	for i, event := range e.Events {
		switch {
		case len(e.Events) <= 2*few+1 || i < few || i >= len(e.Events)-few:
			fmt.Fprintf(b, "%9s%-*s  %v\n", "", width, e.clock.Format(event.Time), event.Type)
		case i == few:
			fmt.Fprintf(b, "%9s... %s ...\n", "", words.Count(int64(len(e.Events)-2*few), "event"))
		}
	}
}
