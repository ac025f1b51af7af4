package question

import (
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/words"
)

// Terms are the nouns by which a command for people speaks of the input.
func (in *Input) Terms() words.Terms {
	terms := words.TermsFor(in.Stats.BatchLog)
	if in.Stats.BatchLog && !in.Stats.JobsAreUsers {
		terms.Job = "group"
	}
	return terms
}

// Clock shows the input's times to people. It warns of a zone that can have no effect.
func (in *Input) Clock() words.Clock {
	if in.Layout.TimeZone != "" && !in.Stats.Dated {
		in.Warnf("{time_zone} has no effect, since the input's times are not dates")
	}
	return words.Clock{Trace: in.Stats.Trace, Dated: in.Stats.Dated, Zone: in.Zone}
}

// Warnf adds a warning to the summary, as [fault.Messagef] words it.
func (in *Input) Warnf(format string, args ...any) {
	in.Summary.Messages = append(in.Summary.Messages, fault.Messagef(format, args...))
}
