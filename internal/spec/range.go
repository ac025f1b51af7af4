package spec

import (
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
)

// kindOf returns that of a bound which was given with none.
func kindOf(bound datatypes.Micros) datatypes.BoundKind {
	const year1971 = 365 * 24 * 3600e6
	switch {
	case bound == 0:
		return 0
	case bound < year1971:
		return datatypes.AsDuration
	}
	return datatypes.AsDate
}

// HasRange reports whether there is a bound on the times.
func (s *Spec) HasRange() bool { return s.FromKind != 0 || s.ToKind != 0 }

// InRange reports whether a time lies within the bounds.
func (s *Spec) InRange(t datatypes.Micros) bool {
	return (s.FromKind == 0 || t >= s.From) && (s.ToKind == 0 || t < s.To)
}

// ClearRange takes the bounds away.
func (s *Spec) ClearRange() { s.From, s.To, s.FromKind, s.ToKind = 0, 0, 0, 0 }

// CheckRangeOnDates refuses bounds that do not suit a log with dates. Its error continues the log's name.
func (s *Spec) CheckRangeOnDates() error {
	setting := fault.Setting("from")
	if s.FromKind != datatypes.AsDuration {
		setting = "to"
	}
	if s.FromKind != datatypes.AsDuration && s.ToKind != datatypes.AsDuration {
		return nil
	}
	return fault.Configf("has dates, so %s must be a date-time such as 2024-03-04T09:00:00, and not a length of time", setting)
}

// InZoneOfLog returns the settings for a log that names its time zone, which serves unless they name one.
func (s Spec) InZoneOfLog(name string) Spec {
	zone, err := time.LoadLocation(name)
	if name == "" || err != nil || s.Layout.TimeZone != "" {
		return s
	}
	s.Layout.TimeZone = name
	for bound, kind := range map[*datatypes.Micros]*datatypes.BoundKind{&s.From: &s.FromKind, &s.To: &s.ToKind} {
		if t := time.UnixMicro(int64(*bound)).UTC(); *kind == datatypes.AsLocalDate {
			local := time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
			*bound, *kind = datatypes.Micros(local.UnixMicro()), datatypes.AsDate
		}
	}
	return s
}
