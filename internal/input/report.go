package input

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/fault"
)

// Report says what one file held.
type Report struct {
	Name  string
	Path  string
	Table spec.Table
	// Year is 0 if nothing in the file depends on it.
	Year datatypes.Year
	// Form is, for instance, "CSV, gzip". It is empty for a file with no rows.
	Form string
	rows.Counts
	spec.Log
	// Rejects holds the bad rows. [Report.AllRejects] yields them.
	Rejects []PackedRejects `json:",omitempty"`
	// Names holds the name of each job in a delivered row, and perhaps of others, if jobs have names. A job's ID is then
	// [datatypes.JobNamed] of it.
	Names map[datatypes.JobID]string `json:",omitempty"`
	// PassedOver counts, by what they are, the good rows that the format does not take for events, such
	// as "job steps". They are not among the Rows.
	PassedOver map[string]int64 `json:",omitempty"`
	// UnseenTypes lists the values of Layout.EventTypes that no file of its [Read] had, if * stands beside them.
	UnseenTypes []string `json:",omitempty"`
	// Marks and MayBeNoTrace are for [Disagreement].
	Marks        rows.Marks `json:",omitempty"`
	MayBeNoTrace bool       `json:",omitempty"`
	// DecimalCommas means that the file may come from where 1.200 is twelve hundred.
	DecimalCommas bool `json:",omitempty"`
	// Warnings name no file, so that the same one from several files is shown once.
	Warnings []fault.Message `json:",omitempty"`
}

// add takes in what a builder has found, but for its rejects.
func (r *Report) add(found *rows.Findings) error {
	r.Add(found.Counts)
	r.Marks.Add(found.Marks)
	for _, warning := range found.Warnings {
		i, known := slices.BinarySearchFunc(r.Warnings, warning, func(a, b fault.Message) int { return cmp.Compare(a.String(), b.String()) })
		if !known {
			r.Warnings = slices.Insert(r.Warnings, i, warning)
		}
	}
	for what, n := range found.PassedOver {
		if r.PassedOver == nil {
			r.PassedOver = map[string]int64{}
		}
		r.PassedOver[what] += n
	}
	for _, job := range found.NewNames {
		if err := r.AddName(job.ID, job.Name); err != nil {
			return err
		}
	}
	return nil
}

// AddName refuses to take two names for one job.
func (r *Report) AddName(job datatypes.JobID, name string) error {
	if old, ok := r.Names[job]; ok && old != name {
		return fmt.Errorf("the job names %q and %q have the same 63-bit hash; rename one", min(old, name), max(old, name))
	}
	if r.Names == nil {
		r.Names = map[datatypes.JobID]string{}
	}
	r.Names[job] = name
	return nil
}

// Warnings returns those of all the files of a run, each once.
func Warnings(reports []Report) []fault.Message {
	var all rows.Findings
	var unseen []string
	for i, r := range reports {
		for _, warning := range r.Warnings {
			all.Warn(warning)
		}
		if i == 0 {
			unseen = slices.Clone(r.UnseenTypes)
		}
		unseen = slices.DeleteFunc(unseen, func(value string) bool { return !slices.Contains(r.UnseenTypes, value) })
	}
	for _, value := range unseen {
		all.Warn(fault.Messagef("{event_types} lists %q, which no row has; if it is misspelt, * has taken its rows", value))
	}
	return all.Warnings
}

// Disagreement returns an error if the files cannot be read together: they are of both traces, or only some give
// their jobs names, or two names have one ID, or a decimal mark or the unit of time is in doubt. Where each
// input is a log of its own, names and numbers may mix.
func Disagreement(reports []Report, s spec.Spec) error {
	if slices.Contains(s.By, spec.InputColumn) {
		return cmp.Or(MixedYears(reports), clashOfNames(reports), checkDoubts(reports))
	}
	return cmp.Or(MixedYears(reports), namesBesideNumbers(reports), rawIDsBesideOthers(reports), clashOfNames(reports), checkDoubts(reports))
}

// MixedYears returns an error if the reports are of both traces.
func MixedYears(reports []Report) error {
	var first *Report
	for i := range reports {
		switch r := &reports[i]; {
		case r.Year == 0:
		case first == nil:
			first = r
		case r.Year != first.Year:
			return fmt.Errorf("%s is of the %d trace but %s is of the %d trace; one run cannot mix the years",
				first.Name, first.Year, r.Name, r.Year)
		}
	}
	return nil
}

func namesBesideNumbers(reports []Report) error {
	named := slices.IndexFunc(reports, func(r Report) bool { return r.Rows > 0 && r.Named })
	numbered := slices.IndexFunc(reports, func(r Report) bool { return r.Rows > 0 && !r.Named })
	if named < 0 || numbered < 0 {
		return nil
	}
	return fmt.Errorf("the jobs of %s have names, but those of %s have numbers; one run cannot mix the two", reports[named].Name, reports[numbered].Name)
}

// rawIDsBesideOthers refuses two of Slurm's exports in which one job may have two IDs.
func rawIDsBesideOthers(reports []Report) error {
	for _, raw := range reports {
		for i := 0; raw.IDs == "JobIDRaw" && raw.Timed && i < len(reports); i++ {
			if r := &reports[i]; r.IDs == "JobID" && r.Timed && r.First <= raw.Last && raw.First <= r.Last {
				return fmt.Errorf("%s has JobIDRaw, and %s has JobID for some of the same time, so an array's members cannot be matched; export both with JobID", raw.Name, r.Name)
			}
		}
	}
	return nil
}

func clashOfNames(reports []Report) error {
	if len(reports) < 2 { // Each report has checked its own.
		return nil
	}
	var all Report
	for _, r := range reports {
		for id, name := range r.Names {
			if err := all.AddName(id, name); err != nil {
				return err
			}
		}
	}
	return nil
}
