// Package digest sums up jobs for the report. It knows nothing of files or pages.
package digest

import (
	"math"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/fault"
)

// Params is what a digest depends on besides its jobs.
type Params struct {
	Gap datatypes.Micros
	// By names what the jobs are grouped by, or is empty. See [CheckBy].
	By string
}

// The values of [Params.By].
const (
	ByPriority = "priority"
	ByClass    = "class"
	ByUser     = "user"
	ByOutcome  = "outcome"
	// ByColumns takes the groups into which the query has split the jobs.
	ByColumns = "columns"
)

// CheckBy returns an error unless key is priority, class, user, outcome or empty.
func CheckBy(key string) error {
	if !slices.Contains([]string{"", ByPriority, ByClass, ByUser, ByOutcome}, key) {
		return fault.Errorf("{by} takes priority, class, user or outcome, not %q", key)
	}
	return nil
}

// binsPerDecade divides the histogram of pauses. Its bins are laid out from the gap, so that no bin holds
// pauses from both sides of it: bin 0 ends at the gap.
const binsPerDecade = 5

func pauseBin(pause, gap uint64) int64 {
	bin := int64(math.Ceil(binsPerDecade*math.Log10(float64(pause)/float64(gap)) - 1e-12))
	if pause > gap {
		return max(bin, 1)
	}
	return min(bin, 0)
}

// BinEnd is the longest pause of a bin, in microseconds.
func BinEnd(bin int64, gap datatypes.Micros) float64 {
	return float64(gap) * math.Pow(10, float64(bin)/binsPerDecade)
}

// FoldGap is the gap that the reader folds at, and so the shortest pause that the report can tell apart.
// It is the end of a bin, at about a second or else a tenth of the gap.
func (p Params) FoldGap() datatypes.Micros {
	bin := int64(-binsPerDecade)
	for BinEnd(bin, p.Gap) > 1e6 {
		bin--
	}
	return max(1, datatypes.Micros(BinEnd(bin, p.Gap)))
}

// Gaps are those at which the sensitivity is measured, in order.
func (p Params) Gaps() []datatypes.Micros {
	gaps := []datatypes.Micros{p.Gap}
	for _, seconds := range []datatypes.Micros{1, 3, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600, 86400} {
		gaps = append(gaps, seconds*1e6)
	}
	slices.Sort(gaps)
	return slices.Compact(gaps)
}
