package stages

import (
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/eventtime"
)

// jobRecord is what is kept of a job until it is forgotten.
type jobRecord struct {
	// Largest is raised at each merge, so a stage's expiry never loses a result.
	Largest int64
	// Latest is the stage with the last SUBMIT. HasEarlier is set once another has gone to the list.
	Latest     datatypes.Span
	HasEarlier bool
	Ended      bool
	EndedAt    datatypes.Micros
	// DueMillis is the watermark at which the result is, or was, to be emitted.
	DueMillis int64
	// Active is the later of the job's last event and the watermark when that arrived.
	Active datatypes.Micros
}

// result has no SUBMITs until the job has ended.
func (j jobRecord) result(id int64) datatypes.Result {
	if !j.Ended {
		return datatypes.Result{Job: datatypes.JobID(id)}
	}
	return datatypes.Result{Job: datatypes.JobID(id), Submits: j.Largest}
}

// reachesBack reports whether the news can touch a stage before the latest.
func (j jobRecord) reachesBack(news jobNews) bool {
	return len(news.Spans) > 0 && news.Spans[0].First < j.Latest.First
}

// merge joins the news with the latest stage and the given earlier ones. It returns what lies before
// the latest stage then.
func (j *jobRecord) merge(stored []openStage, news jobNews, p TrackParams) (earlier []openStage) {
	if len(news.Spans) == 0 {
		return nil
	}
	all := slices.Clone(news.Spans)
	for _, stage := range stored {
		all = append(all, stage.Span)
	}
	if j.Latest.Count > 0 {
		all = append(all, j.Latest)
	}
	gap := datatypes.MicrosOf(p.Gap)
	for i, stage := range datatypes.Merge(all, gap) {
		if i > 0 {
			earlier = append(earlier, openStage{Span: j.Latest, Pinned: j.Latest.First <= gap})
		}
		j.Latest, j.Largest = stage, max(j.Largest, stage.Count)
	}
	return earlier
}

// plan takes the rest of the news, once it is merged. It reports whether a result is to come, at DueMillis.
func (j *jobRecord) plan(now beam.EventTime, news jobNews, before datatypes.Result, p TrackParams) bool {
	if news.Ended && (!j.Ended || news.EndedAt < j.EndedAt) {
		j.Ended, j.EndedAt = true, news.EndedAt
	}
	j.Active = max(j.Active, news.latest(), datatypes.Micros(max(now, 0))*1000)
	// The watermark is not past now, so a timer after now has not fired yet.
	if waiting := beam.EventTime(j.DueMillis) > now; !waiting && j.result(int64(before.Job)) == before {
		return false
	}
	j.DueMillis = min(after(max(j.Latest.Last, j.EndedAt), p.Gap), eventtime.Horizon-1).Milliseconds()
	return true
}

// forgetAt returns the watermark from which the job may be forgotten.
func (j jobRecord) forgetAt(p TrackParams) beam.EventTime {
	return max(after(j.Active, p.ForgetAfter), beam.EventTime(j.DueMillis)+1)
}

func after(t datatypes.Micros, d time.Duration) beam.EventTime {
	return eventtime.After(eventtime.FromMicros(int64(t)), d)
}

// openStage is a stage in the list that expires.
type openStage struct {
	Span datatypes.Span
	// Pinned marks a stage within one gap of time 0. A SUBMIT at that time is never too late, so
	// the stage stays for as long as its job.
	Pinned bool
}

func (s openStage) EventTime() beam.EventTime {
	if s.Pinned {
		return eventtime.Horizon
	}
	return eventtime.FromMicros(int64(s.Span.Last))
}
