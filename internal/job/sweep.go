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

// SweptJob has an entry for the first gap, and one for each at which stages join. So its size does not
// follow the number of gaps.
type SweptJob struct {
	Key
	Steps []SweepStep
}

// SweepStep counts a job's stages, and the SUBMITs of the largest, from the gap with this index on.
type SweepStep struct {
	Gap             int
	Stages, Largest int64
}

// Add takes a job at each of gaps, which ascend.
func (s *Sweep) Add(state *State, gaps []datatypes.Micros) {
	if len(state.Spans) == 0 {
		s.WithoutSubmit++
		return
	}
	var steps []SweepStep
	for i, stages := range AtGaps(state.Spans, gaps) {
		if n := int64(len(stages)); i == 0 || n != steps[len(steps)-1].Stages {
			steps = append(steps, SweepStep{Gap: i, Stages: n, Largest: MostSubmits(stages)})
		}
	}
	s.Jobs = append(s.Jobs, SweptJob{state.Key(), steps})
}
