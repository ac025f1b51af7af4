package batchjob

import (
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
)

// A table with a row for each job may give all members of an array one ID. Their rows can then be alike in every
// cell, so only their number tells.

// sharesID reports whether the records of one ID, submit time and cluster are of several jobs: some file of such a
// table has two in one phase.
func sharesID(records []Entry) bool {
	type step struct {
		file  int64
		phase Phase
	}
	seen := map[step]bool{}
	for i := range records {
		s := step{records[i].Place.File, records[i].Phase}
		if seen[s] && records[i].Kind.Has(TableRow) {
			return true
		}
		seen[s] = true
	}
	return false
}

// members returns one of the records for each job that shares their ID.
func members(records []Entry) (jobs []Entry) {
	slices.SortFunc(records, func(a, b Entry) int { return a.Place.compare(b.Place) })
	for len(records) > 0 {
		n := 1
		for n < len(records) && records[n].Place.File == records[0].Place.File {
			n++
		}
		jobs, records = addFile(jobs, records[:n]), records[n:]
	}
	return jobs
}

// addFile returns the jobs of two sets of rows. They are two exports of the same jobs if most of the rows that
// have ended in one are in the other too. Otherwise they are parts of one table.
func addFile(jobs, more []Entry) []Entry {
	isOpen := func(e Entry) bool { return e.Phase != Ended }
	runs, ended, endedToo := map[[2]datatypes.Micros]int{}, 0, 0
	for _, e := range jobs {
		if !isOpen(e) {
			runs[[2]datatypes.Micros{e.Start, e.End}]++
			ended++
		}
	}
	var fresh []Entry
	for _, e := range more {
		run := [2]datatypes.Micros{e.Start, e.End}
		if !isOpen(e) {
			endedToo++
			runs[run]--
		}
		if isOpen(e) || runs[run] < 0 {
			fresh = append(fresh, e)
		}
	}
	common := len(more) - len(fresh)
	if 2*common < min(ended, endedToo) {
		return append(jobs, more...)
	}
	// The rows that have not ended fill up the count, those of the export that has come further first.
	all := slices.Concat(fresh, jobs)
	if ended > endedToo {
		all = slices.Concat(jobs, fresh)
	}
	slices.SortStableFunc(all, func(a, b Entry) int { return cmp.Compare(wire.Bool(isOpen(a)), wire.Bool(isOpen(b))) })
	return all[:max(len(jobs), len(more), ended+endedToo-common)]
}
