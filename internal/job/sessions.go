package job

import (
	"cmp"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/spec"
)

// Load is a run of one user's submissions, with what they came to at their height.
type Load struct {
	datatypes.Span
	// PeakRate is the most submissions within one gap, and PeakJobs the most jobs from submit to end at one time.
	PeakRate, PeakJobs int64
}

// Stays holds when each of a user's batch jobs was submitted and when it ended, in that order. Its buffers serve one
// user after another.
type Stays struct {
	jobs []stay
	room []int64
}

type stay struct{ submit, end datatypes.Micros }

// Read takes the rows of a state, which must have a [Life] each.
func (s *Stays) Read(state *State) {
	// The spans say where each stage's rows belong, so that only those of one stage are compared.
	next, count := make([]int, len(state.Spans)), 0
	for i, span := range state.Spans {
		next[i] = count
		count += int(span.Count)
	}
	s.jobs = slices.Grow(s.jobs[:0], count)[:count]
	span := 0
	for row := range state.Rows.All() {
		span = state.SpanAt(row.Time, span)
		s.jobs[next[span]] = stay{row.Time, row.End()}
		next[span]++
	}
	for i, end := range next {
		slices.SortFunc(s.jobs[end-int(state.Spans[i].Count):end], func(a, b stay) int {
			if a.submit != b.submit {
				return cmp.Compare(a.submit, b.submit)
			}
			return cmp.Compare(a.end, b.end)
		})
	}
}

// Sessions splits the jobs where a submission comes more than a gap after the time that the definition names.
func (s *Stays) Sessions(gap datatypes.Micros, by spec.Definition) (sessions []Load) {
	first := 0
	var until datatypes.Micros
	for i, job := range s.jobs {
		if i > 0 && job.submit > until.Plus(gap) {
			sessions, first = append(sessions, s.load(s.jobs[first:i], gap)), i
		}
		switch {
		case by == spec.Arrival:
			until = job.submit
		case by == spec.LastEnd || i == first:
			until = job.end
		default:
			until = max(until, job.end)
		}
	}
	return append(sessions, s.load(s.jobs[first:], gap))
}

// Whole takes all the jobs together.
func (s *Stays) Whole(gap datatypes.Micros) Load { return s.load(s.jobs, gap) }

// Room lends a number for each job, until the next call of any method.
func (s *Stays) Room() []int64 {
	s.room = slices.Grow(s.room[:0], len(s.jobs))
	return s.room[:len(s.jobs)]
}

func (s *Stays) load(jobs []stay, gap datatypes.Micros) Load {
	ends := s.Room()[:len(jobs)]
	for i, job := range jobs {
		ends[i] = int64(job.end)
	}
	slices.Sort(ends)
	l := Load{Span: datatypes.Span{First: jobs[0].submit, Last: jobs[len(jobs)-1].submit, Count: int64(len(jobs))}}
	early, ended := 0, 0
	for i, job := range jobs {
		for jobs[early].submit.Plus(gap) < job.submit {
			early++
		}
		for ends[ended] < int64(job.submit) {
			ended++
		}
		l.PeakRate, l.PeakJobs = max(l.PeakRate, int64(i+1-early)), max(l.PeakJobs, int64(i+1-ended))
	}
	return l
}
