package stages

import (
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/eventtime"
)

// record is what the tracker keeps of a job until it is forgotten.
type record struct {
	// State has the job's first ending, and the stages that a late SUBMIT could still join.
	job.State
	// Largest outlives the stages, so their expiry never loses a result.
	Largest int64
	// DueMillis is the watermark at which the result is, or was, to be emitted. Beam allows no EventTime in a stored type.
	DueMillis int64
	// Active is the later of the job's last event and the watermark when that arrived.
	Active datatypes.Micros
	// HasEarlier is set once [trackFn] has moved a stage to its list.
	HasEarlier bool
}

// result has no SUBMITs until the job has ended.
func (r *record) result() datatypes.Result {
	if len(r.Events) == 0 {
		return datatypes.Result{Job: r.ID}
	}
	return datatypes.Result{Job: r.ID, Submits: r.Largest}
}

// forgetAt returns the watermark from which the job may be forgotten.
func (r *record) forgetAt(p TrackParams) beam.EventTime {
	return max(after(r.Active, p.ForgetAfter), beam.EventTime(r.DueMillis)+1)
}

// earlier returns the stages before the latest. Only they expire.
func (r *record) earlier() []datatypes.Span { return r.Spans[:max(len(r.Spans)-1, 0)] }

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

// earlierStage is a stage before its job's latest, which is kept only while a late SUBMIT could join it.
type earlierStage struct {
	Span datatypes.Span
	// Pinned marks a stage within one gap of time 0. A SUBMIT at that time is never too late, so
	// the stage stays for as long as its job.
	Pinned bool
}

func (p TrackParams) earlierStage(span datatypes.Span) earlierStage {
	return earlierStage{Span: span, Pinned: span.First <= p.gap()}
}

// EventTime is the time from which the stage's life counts.
func (s earlierStage) EventTime() beam.EventTime {
	if s.Pinned {
		return eventtime.Horizon
	}
	return eventtime.FromMicros(int64(s.Span.Last))
}
