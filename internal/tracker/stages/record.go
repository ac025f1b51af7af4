package stages

import (
	"slices"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/sdk/wire"
)

// record is what the tracker keeps of a job until it is forgotten.
type record struct {
	// Groups is in the order of their keys. A job whose stages are not split has one, with the empty key.
	Groups []group
	// Active is the later of the job's last event and the watermark when that arrived.
	Active datatypes.Micros
	// HasEarlier is set once [trackFn] has moved a stage to its list.
	HasEarlier bool
}

// group is a job's SUBMITs with the same values to split by.
type group struct {
	// State has the job's name and first ending, the group's key, and the stages that a late SUBMIT could still join.
	job.State
	// Largest outlives the stages, so their expiry never loses a result.
	Largest int64
	// DueMillis is the watermark at which an ended job's result is, or was, to be emitted.
	DueMillis int64
}

// These are the indexes of a state's values. A group's key is the values to split by, as its events' IDs hold them.
const (
	nameValue = iota
	groupValue
)

func textOf(s *job.State, index int) string {
	v, _ := s.Values.Get(index)
	return v.Text
}

func setText(s *job.State, index int, text string) {
	if text != "" {
		s.Values.Add(job.Value{Index: index, Text: text})
	}
}

func (g *group) key() string { return textOf(&g.State, groupValue) }

func (g *group) values() []string { return nextTexts(&wire.Buffer{Data: []byte(g.key())}) }

// group returns the group with the key, and adds it if it is new.
func (r *record) group(key string) *group {
	i, known := slices.BinarySearchFunc(r.Groups, key, func(g group, key string) int { return strings.Compare(g.key(), key) })
	if !known {
		var added group
		setText(&added.State, groupValue, key)
		if len(r.Groups) > 0 {
			added.Events = slices.Clone(r.Groups[0].Events)
		}
		r.Groups = slices.Insert(r.Groups, i, added)
	}
	return &r.Groups[i]
}

// forgetAt returns the watermark from which the job may be forgotten.
func (r *record) forgetAt(p TrackParams) beam.EventTime {
	if p.KeepUnended && len(r.Groups) > 0 && len(r.Groups[0].Events) == 0 {
		return eventtime.Horizon
	}
	at := after(r.Active, p.ForgetAfter)
	for i := range r.Groups {
		at = max(at, beam.EventTime(r.Groups[i].DueMillis)+1)
	}
	return at
}

// result is 0 until the job has ended.
func (g *group) result() int64 {
	if len(g.Events) == 0 {
		return 0
	}
	return g.Largest
}

// earlier returns the stages before the latest. Only they expire.
func (g *group) earlier() []datatypes.Span { return g.Spans[:max(len(g.Spans)-1, 0)] }

func (g *group) row(table Table, id datatypes.JobID, span datatypes.Span) Row {
	return Row{Table: table, Job: id, Name: textOf(&g.State, nameValue), By: g.values(), Span: span}
}

// lastTime returns the later of a job's last SUBMIT and its first ending.
func lastTime(s *job.State) (last datatypes.Micros) {
	if len(s.Spans) > 0 {
		last = s.Spans[len(s.Spans)-1].Last
	}
	if len(s.Events) > 0 {
		last = max(last, s.Events[0].Time)
	}
	return last
}

func after(t datatypes.Micros, d time.Duration) beam.EventTime {
	return eventtime.After(eventtime.FromMicros(int64(t)), d)
}

// earlierStage is a stage before its group's latest, which is kept only while a late SUBMIT could join it.
type earlierStage struct {
	Group string
	Span  datatypes.Span
	// Pinned marks a stage within one gap of time 0. A SUBMIT at that time is never too late, so
	// the stage stays for as long as its job.
	Pinned bool
}

func (p TrackParams) earlierStage(g *group, span datatypes.Span) earlierStage {
	return earlierStage{Group: g.key(), Span: span, Pinned: span.First <= p.gap()}
}

// EventTime is the time from which the stage's life counts.
func (s earlierStage) EventTime() beam.EventTime {
	if s.Pinned {
		return eventtime.Horizon
	}
	return eventtime.FromMicros(int64(s.Span.Last))
}
