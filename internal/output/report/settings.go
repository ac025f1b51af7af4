// Package report sums up jobs, and lays the sums out as one HTML page with its charts' code embedded.
package report

import (
	"math"
	"slices"

	"example.com/jobstages/datatypes"
)

// Settings is what the report was asked for.
type Settings struct {
	Gap     datatypes.Micros
	EndedBy datatypes.Endings
	Dedup   bool
	Year    datatypes.Year

	Trace                 string
	TaskInputs, JobInputs []string
}

// binsPerDecade divides the histogram of pauses. Its bins are laid out from the gap, so that no bin holds
// pauses from both sides of it: bin 0 ends at the gap.
const binsPerDecade = 5

func pauseBin(pause, gap datatypes.Micros) int {
	bin := int(math.Ceil(binsPerDecade*math.Log10(float64(pause)/float64(gap)) - 1e-12))
	if pause > gap {
		return max(bin, 1)
	}
	return min(bin, 0)
}

func binEnd(bin int, gap datatypes.Micros) float64 {
	return float64(gap) * math.Pow(10, float64(bin)/binsPerDecade)
}

// FoldGap is the gap that the reader folds at, and so the shortest pause that the report can tell apart.
// It is the end of a bin, at about a second or else a tenth of the gap.
func (s Settings) FoldGap() datatypes.Micros {
	bin := -binsPerDecade
	for binEnd(bin, s.Gap) > 1e6 {
		bin--
	}
	return max(1, datatypes.Micros(binEnd(bin, s.Gap)))
}

// gaps are those at which the sensitivity is measured, in order.
func (s Settings) gaps() []datatypes.Micros {
	gaps := []datatypes.Micros{s.Gap}
	for _, seconds := range []datatypes.Micros{1, 3, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600, 86400} {
		gaps = append(gaps, seconds*1e6)
	}
	slices.Sort(gaps)
	return slices.Compact(gaps)
}
