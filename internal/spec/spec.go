// Package spec holds a run's settings. They are parsed and checked once, at the edge, and passed down whole.
// A [Spec] is plain data, so it reaches the workers as a field of a DoFn.
package spec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/fault"
)

// DefaultGap is the silence that ends a stage unless another is set.
const DefaultGap = 10 * time.Minute

// Settings is what a run was asked for, as the user wrote it.
type Settings struct {
	Paths
	// Year decides for a file that could be of either of Google's traces. It may be 0.
	Year   datatypes.Year   `json:",omitempty"`
	Layout datatypes.Layout `json:",omitzero"`
	// From and To limit both tables to the rows with From ≤ time < To. After [Parse], each is a bound if it has a kind.
	From, To         datatypes.Micros    `json:",omitempty"`
	FromKind, ToKind datatypes.BoundKind `json:",omitempty"`
	// AllowMissingParts reads a table whose numbered parts have a hole.
	AllowMissingParts bool `json:",omitempty"`
	// Where and JobWhere keep the rows of each table that pass all their tests, such as "cores>=8".
	Where, JobWhere []string `json:",omitempty"`
	// Dedup counts a repeated event once. A batch system's log gets that anyway, unless KeepRepeats is set.
	Dedup, KeepRepeats bool `json:",omitempty"`

	// BatchLogOnly means that the command reads no other kind of log.
	BatchLogOnly bool `json:",omitempty"`

	// Gap is the longest pause within a stage. Zero means [DefaultGap].
	Gap time.Duration `json:",omitempty"`
	// EndedBy may be zero, and may have no effect. [Spec.Endings] gives those that select the jobs.
	EndedBy datatypes.Endings `json:",omitempty"`
	// By finds each job's stages apart for each value of these columns of the task table.
	By []string `json:",omitempty"`
	// Measures are kept for each stage.
	Measures []Measure `json:",omitempty"`

	// Format may be empty. [Spec.TableFormat] gives the one to write.
	Format Format `json:",omitempty"`
	// Top, if set, keeps that many rows: those with the most SUBMITs.
	Top int `json:",omitempty"`
	// Shown, if set, is the most rows that the format [Aligned] shows.
	Shown int `json:",omitempty"`
	// Dates writes times as dates, in the Layout's zone.
	Dates bool `json:",omitempty"`

	Stream Stream `json:",omitzero"`
}

// Spec is settings that have passed [Parse]. Its Gap is set, and its Paths mean the same in any process.
type Spec struct {
	Settings
	// Typed has the paths as the user wrote them, for messages and for the column "input".
	Typed Paths `json:",omitzero"`
	// Mappings and Tests are indexed by [Table].
	Mappings [2]Mapping
	Tests    [2][]Test
	// EventTypes gives the type of each listed value, and of [AnyValue]. It is empty if types are codes or names.
	EventTypes map[string]datatypes.EventType `json:",omitempty"`
	// AlertRules, Topics, by [Table], and PublishTo are set by [ParseStream].
	AlertRules []AlertRule `json:",omitempty"`
	Topics     [2][]Topic  `json:",omitzero"`
	PublishTo  Topic       `json:",omitzero"`
}

// Parse refuses settings that cannot work, whatever the files hold. Its error matches fault.ErrConfig.
// It does not ask for an input, since some callers have none: see [Paths.RequireInput].
func Parse(settings Settings) (Spec, error) {
	s := Spec{Settings: settings, Typed: settings.Paths}
	s.Paths = s.Typed.absolute()
	s.Gap = cmp.Or(s.Gap, DefaultGap)
	s.FromKind, s.ToKind = cmp.Or(s.FromKind, kindOf(s.From)), cmp.Or(s.ToKind, kindOf(s.To))
	err := cmp.Or(s.checkPaths(), s.Typed.checkStandardInput(), s.parseTests(), s.parseLayout(), s.checkSpellings(),
		s.checkRows(), s.checkStages(), s.checkTable())
	if err != nil {
		return Spec{}, fault.Config(err)
	}
	return s, nil
}

func (s *Spec) checkSpellings() error {
	l := s.Layout
	switch _, isMark := cell.Marks[l.Decimal]; {
	case !isMark:
		return fault.Errorf("{decimal} %q is neither point nor comma", l.Decimal)
	case !slices.Contains([]string{"", "earlier", "later"}, l.RepeatedHour):
		return fault.Errorf("{repeated_hour} %q is neither earlier nor later", l.RepeatedHour)
	case l.Header != "" && (strings.TrimSpace(l.Header) == "" || strings.ContainsAny(strings.TrimSpace(l.Header), "\r\n")):
		return fault.Errorf("{header} must be one line of titles")
	}
	return nil
}

func (s *Spec) checkRows() error {
	switch {
	case s.Year != 0 && s.Year != datatypes.Trace2011 && s.Year != datatypes.Trace2019:
		return fault.Errorf("{trace_year} %d is neither 2011 nor 2019", s.Year)
	case s.From < 0 || (s.ToKind != 0 && s.To <= s.From):
		return fault.Errorf("{from} must not be negative, and {to} must be later")
	case s.Dedup && s.KeepRepeats:
		return fault.Errorf("{dedup} cannot go with KeepRepeats")
	}
	return nil
}

func (s *Spec) checkStages() error {
	const named = datatypes.EndedByFinish | datatypes.EndedByFail | datatypes.EndedByKill | datatypes.EndedByLost
	switch {
	case s.Gap < time.Microsecond:
		return fault.Errorf("{gap} %v is less than 1µs", s.Gap)
	case s.EndedBy != datatypes.AnyJob && s.EndedBy&^named != 0:
		return fault.Errorf("{ended_by} is not a set out of finish, fail, kill and lost")
	case slices.Contains(s.By, ""):
		return fault.Errorf("{by} has an empty name")
	}
	for _, m := range s.Measures {
		if !slices.Contains(Funcs, m.Func) && !m.Func.IsPercentile() {
			return fault.Errorf("{measure} %s has the function %q, which is not one of sum, min, max, mean, median and a percentile such as p95", m.Name, m.Func)
		}
	}
	return nil
}

func (s *Spec) checkTable() error {
	switch {
	case s.Format != "" && s.Format != Tuple && s.Format != Aligned && !slices.Contains(fileFormats, s.Format):
		return fault.Errorf("{format} %q is not one of tuple, csv, jsonl, parquet and table", s.Format)
	case s.Format == Tuple && s.NamesJobs():
		return ErrNamedTuples
	case s.Format == Tuple && len(s.By) > 0:
		return fault.Errorf("{format} tuple has no room for the columns of {by}; use csv or jsonl")
	case s.Top < 0:
		return fault.Errorf("{top} %d is negative", s.Top)
	case s.InParts() && s.Top > 0:
		return fault.Errorf("{top} cannot go with an {output} in parts, each of which has only some of the rows")
	case s.InParts() && s.Format == Aligned:
		return fault.Errorf("{format} table cannot go with an {output} in parts")
	}
	return nil
}

// InParts reports whether the output is named as a folder.
func (s *Spec) InParts() bool { return strings.HasSuffix(s.Typed.Output, "/") }

// NeedsBatchLog reports whether the settings suit only a batch system's log, since they select jobs by their
// endings and name no job table.
func (s Spec) NeedsBatchLog() bool { return !s.NamesJobTable() && s.EndedBy != datatypes.AnyJob }

// Endings returns those that select the jobs. In a batch system's log, every job is selected.
func (s Spec) Endings() datatypes.Endings {
	if s.NeedsBatchLog() {
		return datatypes.AnyJob
	}
	return cmp.Or(s.EndedBy, datatypes.EndedByFinish)
}

// IsStream reports whether the settings come from [ParseStream].
func (s *Spec) IsStream() bool { return s.Stream.Emit != 0 }

// Warnings names the settings that can have no effect.
func (s Spec) Warnings() []fault.Message {
	if s.EndedBy != 0 && s.NeedsBatchLog() {
		return []fault.Message{fault.Messagef("{ended_by} has no effect without a job table")}
	}
	return nil
}
