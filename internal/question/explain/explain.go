// Package explain words what is known of one job, for a terminal of 80 columns.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	jobs "example.com/jobstages/internal/job"
	"example.com/jobstages/internal/words"
)

// A long list shows its first and last few entries, and of the stages also the largest few.
const few = 4

// Case is a job with the settings that it was read under.
type Case struct {
	jobs.State
	// Name is the job's name, if the input's jobs have names.
	Name    string
	Traits  input.Traits
	Gap     datatypes.Micros
	EndedBy datatypes.Endings
	Edge    jobs.Edge
	// TaskRows counts the job's task events of every type.
	TaskRows int64
	// NoJobTable means that no job events were given, and Ranged that only a range of times was read.
	NoJobTable, Ranged bool
}

// Text returns the explanation.
func (c Case) Text() string {
	var b strings.Builder
	b.WriteString(c.verdict() + "\n")
	if len(c.Spans) == 0 && len(c.Events) == 0 {
		return b.String()
	}
	if len(c.Spans) > 0 {
		c.writeTimeline(&b)
		c.writeStages(&b)
	}
	if !c.NoJobTable {
		c.writeEvents(&b)
	}
	if c.Traits.Dated {
		b.WriteString("\nTimes are in UTC.\n")
	} else {
		b.WriteString("\nTimes are days and time of day since the trace's time 0.\n")
	}
	return b.String()
}

func (c Case) terms() words.Terms { return words.TermsFor(c.Traits.BatchLog) }

func (c Case) when(t datatypes.Micros) string {
	if c.Traits.Dated {
		return words.Date(t)
	}
	return words.Clock(t)
}

// where names the rows that were read.
func (c Case) where() string {
	if c.Ranged {
		return "in the range read"
	}
	return "in the input"
}

// verdict is one sentence on why the main job gives the job a line or none.
func (c Case) verdict() string {
	t := c.terms()
	subject := fmt.Sprintf("%s %d", words.Capital(t.Job), c.ID)
	if c.Traits.Named {
		subject = words.Capital(t.Job) + " " + words.Name(c.Name)
	}
	switch {
	case len(c.Events) == 0 && len(c.Spans) == 0 && c.TaskRows == 0:
		return fmt.Sprintf("%s has no line: it is not %s.", subject, c.where())
	case !c.Traits.BatchLog && !c.Selected(c.EndedBy):
		return fmt.Sprintf("%s has no line: %s, and only a job with a %s event gets one.", subject, c.fate(), words.Endings(c.EndedBy))
	case len(c.Spans) == 0:
		return fmt.Sprintf("%s has no line: %sit has no %s of a %s %s.", subject, c.fateAnd("but"), t.Submit, t.Task, c.where())
	}
	largest := jobs.Largest(c.Spans)
	count := c.Spans[largest].Count
	line, which := fmt.Sprintf("the line (%d,%d)", c.ID, count), "its only "+t.Stage
	if c.Traits.Named {
		line = "a line"
	}
	if len(c.Spans) > 1 {
		which = fmt.Sprintf("%s %s, the largest of %s,", t.Stage, words.Number(int64(largest+1)), words.Number(int64(len(c.Spans))))
	}
	return fmt.Sprintf("%s has %s: %s%s has %s.", subject, line, c.fateAnd("and"), which, words.Count(count, t.Submit))
}

// fate says how the job ended, or by which other event it is selected.
func (c Case) fate() string {
	selecting := slices.IndexFunc(c.Events, func(e jobs.Event) bool { return c.EndedBy.Has(e.Type) })
	ending, ended := c.Ending()
	switch {
	case !ended:
		return "it has not ended " + c.where()
	case selecting >= 0 && !c.EndedBy.Has(ending.Type):
		return fmt.Sprintf("it has a %v event", c.Events[selecting].Type)
	}
	return map[datatypes.EventType]string{
		datatypes.Finish: "it finished", datatypes.Fail: "it failed", datatypes.Kill: "it was killed", datatypes.Lost: "it was lost",
	}[ending.Type]
}

// fateAnd starts a sentence with the job's fate, if the input tells of fates.
func (c Case) fateAnd(conjunction string) string {
	if c.NoJobTable {
		return ""
	}
	return c.fate() + ", " + conjunction + " "
}

func (c Case) writeEvents(b *strings.Builder) {
	if len(c.Events) == 0 {
		fmt.Fprintf(b, "\nIt has no job event %s.\n", c.where())
		return
	}
	b.WriteString("\nJob events:\n")
	width := 0
	for _, e := range c.Events {
		width = max(width, len(c.when(e.Time)))
	}
	for i, e := range c.Events {
		switch {
		case len(c.Events) <= 2*few+1 || i < few || i >= len(c.Events)-few:
			fmt.Fprintf(b, "%9s%-*s  %v\n", "", width, c.when(e.Time), e.Type)
		case i == few:
			fmt.Fprintf(b, "%9s... %s ...\n", "", words.Count(int64(len(c.Events)-2*few), "event"))
		}
	}
}
