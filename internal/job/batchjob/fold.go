package batchjob

import (
	"cmp"
	"math"
	"slices"

	"example.com/jobstages/datatypes"
)

// Entry is a record on its way through [Fold].
type Entry struct {
	Record
	// User is whose it is, which a note need not say. Input tells apart the logs that share no job.
	User  datatypes.JobID
	Input uint32
	// Handle is the caller's.
	Handle int

	// resumes means that the record goes on with a run that an earlier one started.
	resumes bool
}

// Fold makes jobs of the records that have one ID, and of the notes about that ID's array. A job is known by its
// user, its submit time and its cluster. yield gets it with its records, the latest first, so that a value which
// one lacks can come from the next. Fold changes the entries.
func Fold(entries []Entry, yield func(job *Record, records []Entry)) {
	var kinds Kind
	for i := range entries {
		kinds |= entries[i].Kind
	}
	if kinds.Has(Part) {
		entries = joinParts(entries)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Input, b.Input), cmp.Compare(a.Submit, b.Submit), cmp.Compare(b.Cluster, a.Cluster))
	})
	var deletions []Entry
	if kinds.Has(Deleted | Dropped) {
		isDeletion := func(e Entry) bool { return e.Kind.Has(Note) && e.Kind.Has(Deleted|Dropped) }
		deletions = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !isDeletion(e) })
		entries = slices.DeleteFunc(entries, isDeletion)
		aimDeletions(deletions, entries)
	}
	if kinds.Has(Resized) {
		joinResized(entries)
	}
	sortByJob(entries)
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && compareJobs(&entries[0], &entries[n]) == 0 {
			n++
		}
		records := entries[:n]
		entries = entries[n:]
		if kinds.Has(TableRow) && sharesID(records) {
			jobs := members(records)
			jobs[0].Copies += int32(n - len(jobs))
			for i := range jobs {
				jobs[i].Member = int32(i)
				yield(&jobs[i].Record, jobs[i:i+1])
			}
		} else if job := merge(records); job.Copies > 0 {
			job.applyDeletions(deletions, records[0].Input)
			yield(&job, records)
		}
	}
}

func compareJobs(a, b *Entry) int {
	return cmp.Or(compareSubmissions(a, b), cmp.Compare(b.Cluster, a.Cluster))
}

func compareSubmissions(a, b *Entry) int {
	return cmp.Or(cmp.Compare(a.Input, b.Input), cmp.Compare(a.Submit, b.Submit), cmp.Compare(a.User, b.User))
}

// sortByJob brings each job's records together, the latest first. One that names no cluster joins one that does.
func sortByJob(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int { return compareJobs(&a, &b) })
	for i := 1; i < len(entries); i++ {
		if e := &entries[i]; e.Cluster == 0 && compareSubmissions(e, &entries[i-1]) == 0 {
			e.Cluster = entries[i-1].Cluster
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(compareJobs(&a, &b), b.compareAge(&a.Record)) })
}

// compareAge orders one job's records: by the run that they are of, then by phase, time and place.
func (r *Record) compareAge(o *Record) int {
	return cmp.Or(cmp.Compare(r.run(), o.run()), cmp.Compare(r.Phase, o.Phase), cmp.Compare(r.End, o.End), cmp.Compare(r.Logged, o.Logged), r.Place.compare(o.Place))
}

// run tells a job's runs apart by their starts. A record with an end and no start is later than any run before that end.
func (r *Record) run() datatypes.Micros {
	switch {
	case r.Start != Never || r.Phase != Ended:
		return r.Start
	case r.End != Never:
		return r.End
	}
	return math.MaxInt64
}

func (p Place) compare(o Place) int {
	return cmp.Or(cmp.Compare(p.File, o.File), cmp.Compare(p.Row, o.Row))
}

// merge returns the job of some records, of which the first is the latest. It has no Copies if none makes a job.
func merge(records []Entry) Record {
	job := records[0].Record
	job.Copies = 0
	isMade, resumes := false, records[0].resumes
	for i := range records {
		r := &records[i]
		if !r.Kind.Has(Note) {
			job.Copies += r.Copies
			isMade = isMade || !r.resumes
		}
		// The start of a run that has ended is not this job's, if that was requeued and then cancelled.
		if r.Start != Never && (resumes || (job.Start == Never && (r.Phase == Started || r.Status == job.Status))) {
			job.Start, resumes = r.Start, r.resumes
		}
		if job.End == Never && job.Phase == Ended && r.Phase == Ended {
			job.End = r.End
		}
		if job.Ending == 0 && job.Phase == Ended && r.End == job.End {
			job.Ending = r.Ending
		}
		if job.Cores == Unknown {
			job.Cores = r.Cores
		}
		if job.GPUs == Unknown {
			job.GPUs = r.GPUs
		}
		if r.Kind.Has(Dropped) {
			job.drop(&r.Record)
		}
	}
	if !isMade {
		job.Copies = 0
	}
	return job
}

// joinResized gives the records that go on with a resized job its submit time. They are in the order of their own.
func joinResized(entries []Entry) {
	type link struct {
		input uint32
		user  datatypes.JobID
		end   datatypes.Micros
	}
	submits := map[link]datatypes.Micros{}
	for i := range entries {
		e := &entries[i]
		own := e.Submit
		// Where the log has no ends, the next record is the one.
		open := link{e.Input, e.User, Never}
		if submit, ok := submits[open]; ok && submit != own {
			submits[link{e.Input, e.User, own}] = submit
			delete(submits, open)
		}
		if submit, ok := submits[link{e.Input, e.User, own}]; ok && submit != own {
			e.Submit, e.resumes = submit, true
		}
		if e.Kind.Has(Resized) && e.End != own {
			submits[link{e.Input, e.User, e.End}] = e.Submit
		}
	}
}

// joinParts makes one record of the parts of a run.
func joinParts(entries []Entry) []Entry {
	slices.SortFunc(entries, func(a, b Entry) int { return a.Place.compare(b.Place) })
	joined, open := entries[:0], -1
	for _, e := range entries {
		isNext := open >= 0 && e.Kind.Has(Part) && (e.Kind.Has(Note) || e.Place.File == joined[open].Place.File)
		switch {
		case isNext:
			joined[open].addPart(&e.Record)
		case e.Kind.Has(Part) && e.Kind.Has(Note): // Its first part is not in the input.
			continue
		default:
			joined = append(joined, e)
			if e.Kind.Has(Part) {
				open = len(joined) - 1
			}
		}
		if e.Kind.Has(Part) && e.Ending != 0 {
			open = -1
		}
	}
	return joined
}

func (r *Record) addPart(next *Record) {
	r.Status = next.Status
	if r.End != Never && next.End != Never && !next.Kind.Has(NoWait) {
		r.End += next.End - next.Submit
	} else {
		r.End = Never
	}
}

// aimDeletions gives each the submit time of the latest job that it can be about. The entries are in that order.
func aimDeletions(deletions, entries []Entry) {
	const clockChange = 3600e6 // It may be logged in local time.
	for i := range deletions {
		d := &deletions[i]
		d.Submit = Never
		for _, e := range entries {
			if e.Input == d.Input && (e.Submit <= d.Logged || (d.Submit == Never && e.Submit <= d.Logged+clockChange)) {
				d.Submit = e.Submit
			}
		}
	}
}

func (r *Record) applyDeletions(deletions []Entry, input uint32) {
	slices.SortFunc(deletions, func(a, b Entry) int { return cmp.Compare(a.Logged, b.Logged) })
	for i := range deletions {
		switch d := &deletions[i]; {
		case d.Input != input || d.Submit != r.Submit:
		case d.Kind.Has(Dropped):
			r.drop(&d.Record)
		case r.Ending == 0:
			r.kill(&d.Record)
		case d.Logged <= r.End || (d.Place.File == r.Place.File && d.Place.Row < r.Place.Row):
			r.Ending = Kill
		}
	}
}

func (r *Record) drop(by *Record) {
	if r.Phase == Queued {
		r.kill(by)
	}
}

func (r *Record) kill(by *Record) {
	if r.Phase != Ended {
		r.End = max(by.Logged, r.Submit, r.Start)
	}
	r.Status = Status{Ended, Kill}
}
