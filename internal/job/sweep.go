package job

import (
	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/coders"
)

func init() {
	coders.RegisterJSON[Sweep]()
}

// Sweep is jobs at several gaps. Jobs with no SUBMIT are only counted.
type Sweep struct {
	Jobs          []SweptJob
	WithoutSubmit int64
}

// SweptJob has an entry for each gap.
type SweptJob struct {
	ID datatypes.JobID
	At []AtGap
}

// AtGap counts a job's stages at one gap, and the SUBMITs of the largest.
type AtGap struct{ Stages, Largest int64 }

// Add takes a job at each of gaps, which ascend.
func (s *Sweep) Add(state *State, gaps []datatypes.Micros) {
	if len(state.Spans) == 0 {
		s.WithoutSubmit++
		return
	}
	swept := SweptJob{ID: state.ID, At: make([]AtGap, len(gaps))}
	for i, stages := range AtGaps(state.Spans, gaps) {
		swept.At[i] = AtGap{Stages: int64(len(stages)), Largest: MostSubmits(stages)}
	}
	s.Jobs = append(s.Jobs, swept)
}
