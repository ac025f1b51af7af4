// Package words puts counts and times into the form in which people read them.
package words

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
)

// Number groups the digits of n.
func Number(n int64) string { return humanize.Comma(n) }

// Count is n with a noun that takes an s in the plural.
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Duration writes d exactly, in the form that a user types: 10m, 1h30m, 10m0.000001s, 250ms.
func Duration(d datatypes.Micros) string {
	switch {
	case d == 0:
		return "0s"
	case d < 1e3:
		return fmt.Sprintf("%dus", d)
	case d < 1e6:
		return decimal(d, 1e3, 3) + "ms"
	}
	var b strings.Builder
	if hours := d / 3600e6; hours > 0 {
		fmt.Fprintf(&b, "%dh", hours)
	}
	if minutes := d / 60e6 % 60; minutes > 0 {
		fmt.Fprintf(&b, "%dm", minutes)
	}
	if rest := d % 60e6; rest > 0 {
		b.WriteString(decimal(rest, 1e6, 6) + "s")
	}
	return b.String()
}

func decimal(n, unit datatypes.Micros, places int) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%0*d", n/unit, places, n%unit), "0"), ".")
}

// Clock says how an input's times are shown.
type Clock struct {
	// Trace means that the times 0 and 2^63-1 stand for before and after it, and Dated that times count from 1970.
	Trace, Dated bool
	// Zone is that of dates.
	Zone *time.Location
}

// Format writes a date and a time of day, or else days and time of day since time 0.
func (c Clock) Format(t datatypes.Micros) string {
	switch {
	case c.Trace && t == datatypes.BeforeTrace:
		return "before the trace"
	case c.Trace && t == datatypes.AfterTrace:
		return "after the trace"
	case c.Dated:
		return time.UnixMicro(int64(t)).In(c.Zone).Format("2006-01-02 15:04:05.999999")
	case t < 0:
		return "-" + c.Format(-t)
	}
	return fmt.Sprintf("%dd %02d:%02d:%02d.%06d", t/86400e6, t/3600e6%24, t/60e6%60, t/1e6%60, t%1e6)
}

// Instant is [Clock.Format] with a date's zone.
func (c Clock) Instant(t datatypes.Micros) string {
	if c.Dated {
		return c.Format(t) + " " + c.Zone.String()
	}
	return c.Format(t)
}

// Wall shifts a date so that in UTC it reads as it does in the clock's zone.
func (c Clock) Wall(t datatypes.Micros) datatypes.Micros {
	if !c.Dated || c.Trace && !t.InTrace() {
		return t
	}
	_, offset := time.UnixMicro(int64(t)).In(c.Zone).Zone()
	return t + datatypes.Micros(offset)*1e6
}

// String completes the sentence "Times are".
func (c Clock) String() string {
	switch {
	case c.Dated:
		return "in " + c.Zone.String()
	case c.Trace:
		return "days and time of day since the trace's time 0"
	}
	return "days and time of day since time 0"
}

// Endings writes the event types that select a job: "FINISH", or "FAIL or KILL".
func Endings(endedBy datatypes.Endings) string {
	return strings.ReplaceAll(strings.ToUpper(endedBy.String()), ",", " or ")
}

// Limits are the settings that can leave a run with no result, and that its summary does not show.
type Limits struct {
	EndedBy datatypes.Endings
	// JobWhere means that jobs must pass tests, and Range that times are bounded.
	JobWhere, Range bool
}

// WhyEmpty says why a run has no result.
func WhyEmpty(s *datatypes.Summary, l Limits) fault.Message {
	why := whatIsMissing(s, l.EndedBy)
	switch {
	case s.Filtered > 0 && s.SelectedSubmits > 0 && s.BatchLog:
		why = fault.Messagef("no submission passes {where}")
	case s.Filtered > 0 && s.SelectedSubmits > 0:
		why = fault.Messagef("no SUBMIT of a selected job passes {where}")
	case l.JobWhere:
		why = fault.Messagef("with {job_where}, %s", why)
	}
	if l.Range {
		return fault.Messagef("in the range of {from} and {to}, %s", why)
	}
	return why
}

func whatIsMissing(s *datatypes.Summary, endedBy datatypes.Endings) fault.Message {
	switch {
	case s.TaskRows == 0:
		return fault.Messagef("the task input has no rows")
	case s.Submits == 0:
		return fault.Messagef("the task input has no SUBMIT")
	case s.JobRows == 0 && endedBy != datatypes.AnyJob:
		return fault.Messagef("the job input has no rows")
	case endedBy == datatypes.AnyJob:
		return fault.Messagef("no selected job has a SUBMIT in the input")
	case s.Jobs == 0:
		return fault.Messagef("no job in the input has a %s event (see {ended_by})", Endings(endedBy))
	}
	return fault.Messagef("no job with a %s event has a SUBMIT in the input", Endings(endedBy))
}

// FirstFew lists some items, and counts the rest.
func FirstFew(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s, and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
