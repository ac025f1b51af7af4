// Package digest sums up jobs for the report. It knows nothing of files or pages.
package digest

import (
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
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

// Bins are those of the histogram of pauses.
func (p Params) Bins() job.PauseBins { return job.PauseBins{Gap: p.Gap} }

// Gaps are those at which the sensitivity is measured, in order.
func (p Params) Gaps() []datatypes.Micros {
	gaps := []datatypes.Micros{p.Gap}
	for _, seconds := range []datatypes.Micros{1, 3, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600, 86400} {
		gaps = append(gaps, seconds*1e6)
	}
	slices.Sort(gaps)
	return slices.Compact(gaps)
}
