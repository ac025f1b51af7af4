package job

import (
	"math"

	"example.com/jobstages/datatypes"
)

// PauseBins divides pauses for a histogram. The bins are laid out from the gap, so that none holds pauses
// from both sides of it: bin 0 ends at the gap.
type PauseBins struct{ Gap datatypes.Micros }

const binsPerDecade = 5

// Of returns the bin of a pause, in microseconds.
func (b PauseBins) Of(pause uint64) int64 {
	bin := int64(math.Ceil(binsPerDecade*math.Log10(float64(pause)/float64(b.Gap)) - 1e-12))
	if pause > uint64(b.Gap) {
		return max(bin, 1)
	}
	return min(bin, 0)
}

// End returns the longest pause of a bin, in microseconds.
func (b PauseBins) End(bin int64) float64 {
	return float64(b.Gap) * math.Pow(10, float64(bin)/binsPerDecade)
}

// FoldGap is the gap that a reader folds at where pauses are wanted, and so the shortest pause that can be
// told apart. It is the end of a bin, at about a second or else a tenth of the gap.
func (b PauseBins) FoldGap() datatypes.Micros {
	bin := int64(-binsPerDecade)
	for b.End(bin) > 1e6 {
		bin--
	}
	return max(1, datatypes.Micros(b.End(bin)))
}
