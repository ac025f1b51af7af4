package job

import (
	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/spec"
)

// SpillAt is the [Table.Size] at which a table is emptied, which bounds it at some tens of megabytes.
const SpillAt = 1 << 17

// Table folds events that come in any order into the states of their jobs, so that the events need not
// become Beam elements. It is for one goroutine.
type Table struct {
	gap   datatypes.Micros
	tasks bool

	// entries has one for each key of the index.
	index   index
	entries []entry
	// latest is the index of the job that was added to last. Rows come in bursts of one job.
	latest, size, rowBytes int
}

// entry is all that most jobs take, as they have one stage.
type entry struct {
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
	// lastRow is the row that was added last.
	lastRow Row
}

// restSize is what an empty rest adds to [Table.Size].
const restSize = 4

// decimalBytes is what a percentile takes for each value.
const decimalBytes = 16

// NewTable returns an empty table that folds at gap, and keeps the task indexes if tasks is set.
func NewTable(gap datatypes.Micros, tasks bool) *Table {
	return &Table{gap: gap, tasks: tasks}
}

// Size measures what the table holds, in units of some tens of bytes: a job, a span or a range of tasks.
func (t *Table) Size() int { return len(t.entries) + t.size + t.rowBytes/24 }

// Add takes one task event. One of another type than SUBMIT only makes the job known.
func (t *Table) Add(job datatypes.JobID, time datatypes.Micros, task int64, what datatypes.EventType) {
	e := t.Entry(Key{ID: job})
	if what == datatypes.Submit {
		e.Submit(time, task)
	}
}

// AddJobEvent takes one job event.
func (t *Table) AddJobEvent(job datatypes.JobID, event Event) {
	r := t.Entry(Key{ID: job}).more()
	r.Events = append(r.Events, event)
}

// Entry is a job's place in a table. It is valid until the table is asked for another.
type Entry struct {
	t *Table
	*entry
}

// Entry makes a job known, and returns its place.
func (t *Table) Entry(key Key) Entry { return Entry{t, t.entry(key)} }

// Submit takes a SUBMIT.
func (e Entry) Submit(time datatypes.Micros, task int64) {
	joined := e.t.extend(e.entry, datatypes.Span{First: time, Last: time, Count: 1})
	if e.t.tasks {
		r := e.more()
		if last := len(r.Tasks) - 1; joined && task >= r.Tasks[last].Low && task-1 <= r.Tasks[last].High {
			r.Tasks[last].High = max(r.Tasks[last].High, task)
			return
		}
		r.Tasks = append(r.Tasks, TaskRange{At: time, Low: task, High: task})
		e.t.size++
	}
	e.t.mergeIfGrown(e.entry)
}

// SubmitSpan takes SUBMITs with no pause longer than the gap. The table must not keep tasks.
func (e Entry) SubmitSpan(s datatypes.Span) {
	e.t.extend(e.entry, s)
	e.t.mergeIfGrown(e.entry)
}

// Count adds a task event to the job's evictions, failures or kills, if it is one of those.
func (e Entry) Count(what datatypes.EventType) {
	switch what {
	case datatypes.Evict:
		e.more().Evictions++
	case datatypes.Fail:
		e.more().Failures++
	case datatypes.Kill:
		e.more().Kills++
	}
}

// AddValue takes a row's value of an attribute.
func (e Entry) AddValue(v Value) { e.more().Values.Add(v) }

// AddMeasure takes the value for a measure, by its index in the query, of a SUBMIT that the entry has taken.
func (e Entry) AddMeasure(at datatypes.Micros, measure int, fn spec.Func, value cell.Decimal) {
	r := e.more()
	isOpen := func(at datatypes.Micros) bool { return at >= e.open.First && at <= e.open.Last }
	for i := len(r.Sums) - 1; i >= 0 && isOpen(at) && isOpen(r.Sums[i].At); i-- {
		if sum := &r.Sums[i]; sum.Measure == measure {
			sum.AddValue(fn, value)
			if sum.values != nil {
				e.t.rowBytes += decimalBytes
			}
			return
		}
	}
	r.Sums = append(r.Sums, SpanSum{at, measure, NewSum(fn, value)})
	e.t.size += sumSize
}

// AddRow keeps a SUBMIT as a row.
func (e Entry) AddRow(row Row) {
	r := e.more()
	before := len(r.Rows)
	r.Rows.add(row, &r.lastRow)
	e.t.rowBytes += len(r.Rows) - before
}

// Absorb takes in all of o, which has the same settings and cannot be used afterwards.
func (t *Table) Absorb(o *Table) {
	if len(t.entries) == 0 {
		*t = *o
		return
	}
	t.size += o.size
	t.rowBytes += o.rowBytes
	for i, from := range o.entries {
		e := t.entry(o.index.keys[i])
		if e.rest == nil {
			e.rest = from.rest
		} else if from.rest != nil {
			e.rest.append(&from.rest.State)
			e.rest.lastRow = Row{}
			t.size -= restSize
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
	keys, entries := t.index.keys, t.entries
	*t = *NewTable(t.gap, t.tasks)
	for i, e := range entries {
		job = State{}
		if e.rest != nil {
			job = e.rest.State
		}
		job.ID, job.Group = keys[i].ID, keys[i].Group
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

func (t *Table) entry(key Key) *entry {
	if t.latest >= len(t.entries) || t.index.keys[t.latest] != key {
		var isNew bool
		t.latest, isNew = t.index.add(key)
		if isNew {
			t.entries = append(roomFor(t.entries, 1), entry{})
		}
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
		r := Entry{t, e}.more()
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

func (e Entry) more() *rest {
	if e.rest == nil {
		e.rest = &rest{}
		e.t.size += restSize
	}
	return e.rest
}
