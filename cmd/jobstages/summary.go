package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/words"
	"example.com/jobstages/pipeline"
)

// smallShare is the part of all SUBMITs under which the selected jobs say little about the input.
const smallShare = 0.25

// summaryPrinter writes what a batch run says at its end.
type summaryPrinter struct {
	*datatypes.Summary
	config pipeline.Config
	// prose means that the output is no table, so only the input is summed up.
	prose bool
}

// text gives the warnings and the summary. With quiet, it keeps of the summary what nobody should miss.
func (s summaryPrinter) text(quiet bool, took time.Duration) string {
	var b strings.Builder
	for _, warning := range s.Messages {
		fmt.Fprintf(&b, "jobstages: warning: %s\n", warning.AsFlags())
	}
	if !quiet {
		line := func(label, value string) { fmt.Fprintf(&b, "%-30s %s\n", label+":", value) }
		s.input(line)
		if !s.prose {
			s.output(line)
		}
		line("time taken", fmt.Sprintf("%.2f s", took.Seconds()))
	} else if s.Rejects > 0 {
		fmt.Fprintf(&b, "jobstages: warning: %s rejected, listed in %s\n", words.Count(s.Rejects, "row"), s.config.Rejects)
	}
	if !s.prose && s.Lines == 0 {
		limits := words.Limits{EndedBy: s.endedBy(), JobWhere: len(s.config.JobWhere) > 0, Range: s.config.FromKind != 0 || s.config.ToKind != 0}
		fmt.Fprintf(&b, "The result is empty: %s.\n", words.WhyEmpty(s.Summary, limits).AsFlags())
	}
	if !quiet && !s.prose {
		b.WriteString(s.advice() + s.gapTable())
	}
	return b.String()
}

func (s summaryPrinter) endedBy() datatypes.Endings {
	if s.BatchLog {
		return datatypes.AnyJob
	}
	return cmp.Or(s.config.EndedBy, datatypes.EndedByFinish)
}

// selected is the word for the jobs that count.
func (s summaryPrinter) selected() string {
	if s.endedBy() == datatypes.EndedByFinish {
		return "finished"
	}
	return "selected"
}

func (s summaryPrinter) input(line func(label, value string)) {
	if len(s.Formats) > 0 {
		line("format", strings.Join(s.Formats, "; "))
	}
	rows, submits := words.Number(s.TaskRows+s.JobRows), words.TermsFor(s.BatchLog).Submit+"s"
	if !s.BatchLog {
		rows += fmt.Sprintf(" (%s task, %s job)", words.Number(s.TaskRows), words.Number(s.JobRows))
	}
	line("rows read", rows)
	if s.AllocRows > 0 {
		line("alloc set rows skipped", words.Number(s.AllocRows))
	}
	for _, kind := range slices.Sorted(maps.Keys(s.SkippedFiles)) {
		line("files skipped", fmt.Sprintf("%s (%s)", words.Number(s.SkippedFiles[kind]), kind))
	}
	for _, kind := range slices.Sorted(maps.Keys(s.PassedOver)) {
		line("rows passed over", fmt.Sprintf("%s (%s)", words.Number(s.PassedOver[kind]), kind))
	}
	if s.config.Rejects != "" {
		line("rows rejected", fmt.Sprintf("%s (listed in %s)", words.Number(s.Rejects), s.config.Rejects))
	}
	line(submits, words.Number(s.Submits))
	if s.config.Dedup || (s.BatchLog && !s.config.KeepRepeats) {
		line("repeated "+submits+" dropped", words.Number(s.Repeats))
	}
	if len(s.config.Where) > 0 {
		line("rows left out by --where", words.Number(s.Filtered))
	}
}

func (s summaryPrinter) output(line func(label, value string)) {
	if s.BatchLog {
		line("users", words.Number(s.Jobs))
	} else {
		line("jobs "+s.selected(), words.Number(s.Jobs))
		line(s.selected()+" jobs with no SUBMIT", words.Number(s.JobsWithoutSubmit))
		if s.Submits > 0 {
			line("SUBMITs of "+s.selected()+" jobs", fmt.Sprintf("%s (%s)", words.Number(s.SelectedSubmits), words.Share(s.SelectedSubmits, s.Submits)))
		}
	}
	line("lines written", words.Number(s.Lines))
}

func (s summaryPrinter) advice() string {
	if s.endedBy() == datatypes.AnyJob || float64(s.SelectedSubmits) >= smallShare*float64(s.Submits) {
		return ""
	}
	return fmt.Sprintf("Most SUBMITs belong to jobs with no %s event; --ended_by any takes all jobs.\n", words.Endings(s.endedBy()))
}

func (s summaryPrinter) gapTable() string {
	if len(s.Gaps) == 0 {
		return ""
	}
	const row = "%12s %12s %34s\n"
	terms := words.TermsFor(s.BatchLog)
	table := "\n" + fmt.Sprintf(row, "gap", terms.Stage+"s", terms.Job+"s changed from the gap before")
	for i, g := range s.Gaps {
		changed := words.Number(g.Changed)
		if i == 0 {
			changed = "-"
		}
		table += fmt.Sprintf(row, words.Duration(g.Gap), words.Number(g.Stages), changed)
	}
	return table
}
