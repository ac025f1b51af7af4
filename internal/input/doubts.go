package input

import (
	"cmp"
	"math"
	"slices"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/spec"
)

// checkDoubts refuses values that only all the files of a run show to have two readings.
func checkDoubts(reports []Report) error { return cmp.Or(checkMarks(reports), checkUnit(reports)) }

func checkMarks(reports []Report) error {
	var marks [2]rows.Marks
	for _, r := range reports {
		marks[r.Table].Add(r.Marks)
		if err := marks[r.Table].Check(); err != nil {
			return fault.Located(r.Name, 0, fault.Errorf("the input, up to %s, %w", r.Name, err))
		}
	}
	return nil
}

// checkUnit refuses a log that has little but its titles in common with a trace, if all its times are dates of
// these years in another unit. A wider span would take in most of a real trace.
func checkUnit(reports []Report) error {
	const year2005, year2040 = 1104537600e6, 2208988800e6
	var all rows.Counts
	for _, r := range reports {
		if r.Timed && !r.MayBeNoTrace {
			return nil
		}
		all.Add(r.Counts)
	}
	for unit, power := range spec.UnitPowers {
		micros := func(t datatypes.Micros) float64 { return float64(t) * math.Pow10(power) }
		if unit != "us" && micros(all.First) >= year2005 && micros(all.Last) < year2040 {
			name := reports[slices.IndexFunc(reports, func(r Report) bool { return r.Timed })].Name
			return fault.Located(name, 0, fault.Errorf("%s has times with no unit; with {time_unit} %s they start at %s, and for a part of a trace, set it to us",
				name, unit, time.UnixMicro(int64(micros(all.First))).UTC().Format(time.RFC3339)))
		}
	}
	return nil
}
