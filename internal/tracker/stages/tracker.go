// Package stages is the tracker: it follows each job through a stream, with state and timers. Its name is that of
// the public package, since savepoints know its steps by it.
package stages

import (
	"math"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
)

// TrackParams says what the tracker keeps. Its durations are lengths of event time.
type TrackParams struct {
	// Gap is the longest pause within a stage.
	Gap time.Duration
	// Range is how far an event may lie behind its element's timestamp.
	Range time.Duration
	// ForgetAfter is how long a job with no new event is remembered.
	ForgetAfter time.Duration
	// KeepUnended remembers a job for as long as it has not ended, whatever ForgetAfter is.
	KeepUnended bool
	// Shards, if set, keeps the jobs under that many keys, each with one piece of state, and not each under
	// its own. On Prism, which pays for every key at every move of the watermark, that is many times
	// faster. A job may then be remembered for a sixteenth longer. Leave it 0 on a runner with checkpoints:
	// they would hold every shard anew each time, and saved state of the one kind is lost on the other.
	Shards int
}

func (p TrackParams) gap() datatypes.Micros { return datatypes.MicrosOf(p.Gap) }

// keyOf returns the key that a job is kept under.
func (p TrackParams) keyOf(id datatypes.JobID) int64 {
	if p.Shards == 0 {
		return int64(id)
	}
	return int64(job.Mix(id) >> 32 % uint64(p.Shards))
}

// stageLife is how long after its last SUBMIT a stage can still be joined. Timers count whole
// milliseconds: one more makes up for the microseconds that they drop.
func (p TrackParams) stageLife() time.Duration {
	const longest = math.MaxInt64 - time.Millisecond
	return min(p.Range, longest-p.Gap) + p.Gap + time.Millisecond
}
