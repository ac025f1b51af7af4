package sessions

import (
	"iter"
	"math"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/wire"
)

// summary is a session, or all of a user's.
type summary struct {
	job.Load
	// Session is its number, or the number of the user's. Largest counts the jobs of the largest of those.
	Session, Largest, Calls, Waiting int64
	// Results has the columns from mean_wait_s on.
	Results []job.Result
}

func (s *summary) holds(t datatypes.Micros) bool { return t >= s.First && t <= s.Last }

func (s *summary) numbers() [9]*int64 {
	return [...]*int64{(*int64)(&s.First), (*int64)(&s.Last), &s.Count, &s.PeakRate, &s.PeakJobs, &s.Session, &s.Largest, &s.Calls, &s.Waiting}
}

func (s *summary) encode(b *wire.Buffer) {
	for _, n := range s.numbers() {
		b.Put(*n)
	}
	b.Put(int64(len(s.Results)))
	for _, r := range s.Results {
		b.Put(wire.Bool(r.Present), wire.Bool(r.IsInt), r.Int, int64(math.Float64bits(r.Float)))
	}
}

func (s *summary) decode(b *wire.Buffer) {
	for _, n := range s.numbers() {
		*n = b.Next()
	}
	s.Results = s.Results[:0]
	for range b.Len() {
		s.Results = append(s.Results, job.Result{Present: b.Next() == 1, IsInt: b.Next() == 1, Int: b.Next(), Float: math.Float64frombits(uint64(b.Next()))})
	}
}

// Summaries is some users' rows of the table. They are packed, since there may be nearly as many as jobs.
type Summaries struct {
	Rows int
	Data []byte
}

// userRows is the summaries of one user and group, in their order.
type userRows struct {
	job.Key
	packed []byte
}

func (all *Summaries) add(key job.Key, rows []summary) {
	var packed wire.Buffer
	for i := range rows {
		rows[i].encode(&packed)
	}
	b := wire.Buffer{Data: all.Data}
	b.Put(int64(key.ID), key.Group, int64(len(packed.Data)))
	all.Data, all.Rows = append(b.Data, packed.Data...), all.Rows+len(rows)
}

func (all Summaries) users() iter.Seq[userRows] {
	return func(yield func(userRows) bool) {
		for b := (wire.Buffer{Data: all.Data}); len(b.Data) > 0; {
			if !yield(userRows{job.Key{ID: datatypes.JobID(b.Next()), Group: b.Next()}, b.NextBytes()}) {
				return
			}
		}
	}
}
