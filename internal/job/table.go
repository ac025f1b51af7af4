package job

import "example.com/jobstages/datatypes"

// SpillAt is the [Table.Size] at which a table is emptied, which bounds it at some tens of megabytes.
const SpillAt = 1 << 17

// Table folds events that come in any order into the states of their jobs, so that the events need not
// become Beam elements. It is for one goroutine.
type Table struct {
	gap   datatypes.Micros
	tasks bool

	index   map[datatypes.JobID]int32
	entries []entry
	// latest is the index of the job that was added to last. Rows come in bursts of one job.
	latest int32
	size   int
}

// entry is all that most jobs take, as they have one stage.
type entry struct {
	job datatypes.JobID
	// open is the span that was added to last. Its Count is 0 if there is none.
	open datatypes.Span
	rest *rest
}

// rest holds all of a job's state but its open span. The last task range belongs to that span.
type rest struct {
	State
	// mergedSize is the size after the last merge. The next comes at twice that, which keeps the cost of
	// shuffled input at n log n.
	mergedSize int
}

// NewTable returns an empty table that folds at gap, and keeps the task indexes if tasks is set.
func NewTable(gap datatypes.Micros, tasks bool) *Table {
	return &Table{gap: gap, tasks: tasks, index: map[datatypes.JobID]int32{}}
}

// Size counts the jobs, spans and task ranges held, at some tens of bytes each.
func (t *Table) Size() int { return len(t.entries) + t.size }

// Add takes one task event. One of another type than SUBMIT only makes the job known.
func (t *Table) Add(job datatypes.JobID, time datatypes.Micros, task int64, what datatypes.EventType) {
	e := t.entry(job)
	if what != datatypes.Submit {
		return
	}
	joined := t.extend(e, datatypes.Span{First: time, Last: time, Count: 1})
	if t.tasks {
		r := e.more()
		if last := len(r.Tasks) - 1; joined && task >= r.Tasks[last].Low && task-1 <= r.Tasks[last].High {
			r.Tasks[last].High = max(r.Tasks[last].High, task)
			return
		}
		r.Tasks = append(r.Tasks, TaskRange{At: time, Low: task, High: task})
		t.size++
	}
	t.mergeIfGrown(e)
}

// Count adds a task event to its job's evictions, failures or kills, if it is one of those.
func (t *Table) Count(job datatypes.JobID, what datatypes.EventType) {
	switch what {
	case datatypes.Evict:
		t.entry(job).more().Evictions++
	case datatypes.Fail:
		t.entry(job).more().Failures++
	case datatypes.Kill:
		t.entry(job).more().Kills++
	}
}

// AddJobEvent takes one job event.
func (t *Table) AddJobEvent(job datatypes.JobID, e Event) {
	r := t.entry(job).more()
	r.Events = append(r.Events, e)
}

// AddValue takes a row's value of an attribute.
func (t *Table) AddValue(job datatypes.JobID, v Value) { t.entry(job).more().Values.Add(v) }

// Absorb takes in all of o, which has the same settings and cannot be used afterwards.
func (t *Table) Absorb(o *Table) {
	if len(t.entries) == 0 {
		*t = *o
		return
	}
	t.size += o.size
	for _, from := range o.entries {
		e := t.entry(from.job)
		if e.rest == nil {
			e.rest = from.rest
		} else if from.rest != nil {
			e.rest.append(&from.rest.State)
		}
		if from.open.Count > 0 {
			t.extend(e, from.open)
			t.mergeIfGrown(e)
		}
	}
}

// Drain yields each job, normalized, and leaves the table empty. The job is valid during the call.
func (t *Table) Drain(yield func(*State)) {
	var job State
	var only [1]datatypes.Span
	entries := t.entries
	*t = *NewTable(t.gap, t.tasks)
	for _, e := range entries {
		job = State{}
		if e.rest != nil {
			job = e.rest.State
		}
		job.ID = e.job
		if len(job.Spans) == 0 {
			job.Spans = only[:0]
		}
		if e.open.Count > 0 {
			job.Spans = append(job.Spans, e.open)
		}
		job.Normalize(t.gap)
		yield(&job)
	}
}

func (t *Table) entry(job datatypes.JobID) *entry {
	if int(t.latest) >= len(t.entries) || t.entries[t.latest].job != job {
		i, ok := t.index[job]
		if !ok {
			i = int32(len(t.entries))
			t.index[job] = i
			t.entries = append(t.entries, entry{job: job})
		}
		t.latest = i
	}
	return &t.entries[t.latest]
}

// extend joins s to the open span if it can, and else makes it the open span.
func (t *Table) extend(e *entry, s datatypes.Span) (joined bool) {
	if e.open.Count > 0 {
		if !e.open.Apart(s, t.gap) {
			e.open = e.open.Join(s)
			return true
		}
		r := e.more()
		r.Spans = append(r.Spans, e.open)
		t.size++
	}
	e.open = s
	return false
}

// mergeIfGrown merges a job that has grown much since its last merge.
func (t *Table) mergeIfGrown(e *entry) {
	r := e.rest
	if r == nil || r.size() <= 2*r.mergedSize+16 {
		return
	}
	t.size -= r.size()
	r.Spans = append(r.Spans, e.open)
	r.MergeSpans(t.gap)
	last := len(r.Spans) - 1
	e.open, r.Spans = r.Spans[last], r.Spans[:last]
	r.mergedSize = r.size()
	t.size += r.size()
}

func (e *entry) more() *rest {
	if e.rest == nil {
		e.rest = &rest{}
	}
	return e.rest
}
