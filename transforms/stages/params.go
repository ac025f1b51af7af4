package stages

import (
	"cmp"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/spec"
)

// Params says what a stage is, and which jobs are wanted.
type Params struct {
	// Gap is the longest pause within a stage. Zero means ten minutes.
	Gap time.Duration
	// EndedBy selects the jobs. Zero means those that finished.
	EndedBy datatypes.Endings
	// SkipSessions leaves all merging to the join. The result is the same. It is faster on Prism, whose
	// cost for session windows is windows × keys.
	SkipSessions bool
}

func (p Params) check() error {
	_, err := spec.Parse(spec.Settings{Gap: p.Gap, EndedBy: p.EndedBy})
	return err
}

// StageGap is the Gap, or its default.
func (p Params) StageGap() datatypes.Micros {
	return datatypes.MicrosOf(cmp.Or(p.Gap, spec.DefaultGap))
}

// Endings is EndedBy, or its default.
func (p Params) Endings() datatypes.Endings { return cmp.Or(p.EndedBy, datatypes.EndedByFinish) }

// Query is what a question needs to know of each job, besides its stages. Give the same one to every
// step of a graph. Each field has a cost, and the main job sets none.
type Query struct {
	Params
	// Jobs, if set, selects these jobs alone, however they ended.
	Jobs []datatypes.JobID `json:",omitempty"`
	// Dedup counts events with the same time, job, task and type once.
	// A batch system's log gets that anyway, unless KeepRepeats is set.
	Dedup, KeepRepeats bool
	// Tasks keeps which tasks were submitted in each stage. NeedTasks refuses input that does not say.
	Tasks, NeedTasks bool
	// Outcomes keeps every ending of a job, and not only those that select it.
	Outcomes bool
	// AllEvents keeps every job event, and counts the tasks' evictions, failures and kills. Without it,
	// a job with no SUBMIT is only counted.
	AllEvents bool
	// Attributes keeps each job's user, scheduling class, priority and logical name.
	Attributes bool
	// Pauses keeps what the report needs of time: the pauses within stages, down to about a second, and the
	// SUBMITs of each minute.
	Pauses bool
	// By finds each job's stages apart for each value of these columns of the task table.
	By []string `json:",omitempty"`
	// Measures are kept for each stage.
	Measures []Measure `json:",omitempty"`
	// Rows keeps each single SUBMIT, with its cells in the columns Keep.
	Rows bool
	Keep []string `json:",omitempty"`
	// Lives keeps each batch job's times and size, and its numbers in the columns Numbers. NeedLives makes a row
	// bad if they cannot be read.
	Lives, NeedLives bool
	Numbers          []string `json:",omitempty"`
	// Scale is set by traceio.Open.
	Scale Scale
}

// Scale says how the work is divided. It changes no result, and its zero value suits one machine.
type Scale struct {
	Shards job.Shards `json:",omitempty"`
	// Spread means that a runner gives each core a step of its own.
	Spread bool `json:",omitempty"`
	// Parts has [Join] give one element for each shard, with its jobs' names.
	Parts bool `json:",omitempty"`
}

// Measure is a number for each stage or job, such as Measure{Name: "wait", Func: "mean", Column: "wait_s"}.
// Its Func is sum, mean, min, max, median or a percentile such as p95, over the values that the SUBMITs have in its Column.
type Measure = spec.Measure

// MergeGap is the gap at which spans are merged up to the end of the [Join].
func (q Query) MergeGap() datatypes.Micros {
	if q.Pauses {
		return job.PauseBins{Gap: q.StageGap()}.FoldGap()
	}
	return q.StageGap()
}

// Keeps reports whether job events of type t matter to the question.
func (q Query) Keeps(t datatypes.EventType) bool {
	return q.AllEvents || q.Endings().Has(t) || (q.Outcomes && datatypes.AnyJob.Has(t))
}
