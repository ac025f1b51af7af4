package fold

import "example.com/jobstages/datatypes"

// packWithin is the longest pause within one element. At a smaller gap an element holds several spans,
// so that there are never many more elements than at the default gap.
const packWithin datatypes.Micros = 600_000_000

// Table folds SUBMITs that come in any order. It is for one goroutine.
type Table struct {
	gap   datatypes.Micros
	tasks bool

	index map[datatypes.JobID]int
	jobs  []entry
	// latest is the index of the job that was added to last. Rows come in bursts of one job.
	latest int
	size   int
}

type entry struct {
	job datatypes.JobID
	Runs
	// settled is the size after the last merge. The next comes at twice that, which keeps the cost of
	// shuffled input at n log n.
	settled int
}

// NewTable returns an empty table that folds at gap, and keeps the task indexes if tasks is set.
func NewTable(gap datatypes.Micros, tasks bool) *Table {
	return &Table{gap: gap, tasks: tasks, index: map[datatypes.JobID]int{}}
}

// Add takes one SUBMIT.
func (t *Table) Add(job datatypes.JobID, time datatypes.Micros, task int64) {
	e := t.entry(job)
	before := e.size()
	s := datatypes.Span{First: time, Last: time, Count: 1}
	n := len(e.Spans)
	joins := n > 0 && !e.Spans[n-1].Apart(s, t.gap)
	if joins {
		e.Spans[n-1] = e.Spans[n-1].Join(s)
	} else {
		e.Spans = append(e.Spans, s)
	}
	if t.tasks {
		// The last range always belongs to the last span, also after a merge.
		if last := len(e.Tasks) - 1; joins && task >= e.Tasks[last].Low && task-1 <= e.Tasks[last].High {
			e.Tasks[last].High = max(e.Tasks[last].High, task)
		} else {
			e.Tasks = append(e.Tasks, TaskRange{At: time, Low: task, High: task})
		}
	}
	if e.size() > 2*e.settled+16 {
		e.Merge(t.gap)
		e.settled = e.size()
	}
	t.size += e.size() - before
}

func (t *Table) entry(job datatypes.JobID) *entry {
	if t.latest >= len(t.jobs) || t.jobs[t.latest].job != job {
		i, ok := t.index[job]
		if !ok {
			i = len(t.jobs)
			t.index[job] = i
			t.jobs = append(t.jobs, entry{job: job})
		}
		t.latest = i
	}
	return &t.jobs[t.latest]
}

// Size counts the spans and task ranges held, at 24 bytes each.
func (t *Table) Size() int { return t.size }

// Drain yields what the tables hold between them, merged, as one element for each burst of a job. They
// must have the same settings, and cannot be used afterwards.
func Drain(tables []*Table, yield func(datatypes.JobID, Runs)) {
	t := tables[0]
	for _, other := range tables[1:] {
		for _, e := range other.jobs {
			t.entry(e.job).Append(e.Runs)
		}
	}
	for _, e := range t.jobs {
		e.Merge(t.gap)
		e.split(max(t.gap, packWithin), func(r Runs) { yield(e.job, r) })
	}
}
