package source

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/transforms/dedup"
)

// The buckets are part of the stored format. A bucket for each job and hour would make a thousand elements
// of an hour of the 2011 trace; these make 16, which is still enough to spread over subtasks. A batch log
// has far fewer rows to the hour, and a range of weeks.
var buckets, batchLogBuckets = dedup.ByShard(16, time.Hour), dedup.ByShard(4, 24*time.Hour)

// Event returns a row's identity: its time, job, type and task index.
// The ID is built in buf. It is part of the stored format.
func Event(buf []byte, row input.Row) dedup.Event {
	return dedup.Event{Micros: int64(row.Time), Key: int64(row.Job), ID: job.EventID(buf[:0], row.Type, row.Task)}
}

// Add is a sink for [input.Read]. It must not be called twice at once.
func (d *Delivery) Add(b input.Batch) {
	if d.events == nil && len(b.Rows) > 0 {
		d.start(b.Log)
	}
	params, endings := &d.poll.Params, d.poll.Params.Spec.Endings()
	for _, row := range b.Rows {
		d.rows++
		d.times.Add(row.Time)
		if row.Time >= d.oldest {
			d.earliest = min(d.earliest, row.Time)
		}
		switch {
		case d.table == spec.Tasks && row.Type != datatypes.Submit, d.table == spec.Jobs && !endings.Has(row.Type):
		case row.Time >= d.oldest || row.Time == datatypes.BeforeTrace:
			d.events.add(params, &b, row)
		case b.Passes(row) && d.rows > d.Old.Count && (row.Time < d.Old.First || row.Time > d.Old.Last):
			d.late++
		case b.Passes(row) && d.rows > d.Old.Count:
			d.lateOrOld++
		}
	}
}

// Start is what the first rows of a file show.
type Start struct {
	// Oldest is the earliest time that counts. The caller sets it.
	Oldest datatypes.Micros
	// First is the identity of the first row, or nil.
	First *dedup.Event
	// Earliest is the least of the Times that count, or 0.
	Earliest datatypes.Micros
	Times    int
}

// Add is a sink for [input.Read].
func (s *Start) Add(b input.Batch) {
	for _, row := range b.Rows {
		if s.First == nil {
			s.First = new(Event(nil, row))
		}
		if row.Time >= s.Oldest && row.Time.InTrace() {
			s.Earliest = min(cmp.Or(s.Earliest, row.Time), row.Time)
			s.Times++
		}
	}
}

// events gathers what a poll will emit, so that many small deliveries cost few elements.
type events struct {
	packer *dedup.Packer
	names  map[int64]string
	// submissions holds those of a batch log apart, where it matters which of their records is taken.
	submissions map[submissionID]submission
	id          []byte
}

type submissionID struct {
	time, job, task int64
	input           string
}

// submission is the record with the latest end, or else the latest start, among some copies.
type submission struct {
	end, start int64
	copies     int
	passes     bool
	id         string
}

// compare decides ties as the batch job does, so that the order of the records does not.
func (s submission) compare(o submission) int {
	return cmp.Or(cmp.Compare(s.end, o.end), cmp.Compare(s.start, o.start), cmp.Compare(wire.Bool(s.passes), wire.Bool(o.passes)), cmp.Compare(s.id, o.id))
}

func newEvents(batchLog bool) *events {
	e := &events{packer: dedup.NewPacker(buckets), names: map[int64]string{}, submissions: map[submissionID]submission{}}
	if batchLog {
		e.packer = dedup.NewPacker(batchLogBuckets)
	}
	return e
}

// add takes a SUBMIT or an ending. A SUBMIT's ID goes on with the values to split by.
func (e *events) add(p *Params, b *input.Batch, row input.Row) {
	event := Event(e.id, row)
	var values []input.Value
	if row.Type == datatypes.Submit && p.readsValues() {
		values = b.Values(row)
		id := wire.Buffer{Data: event.ID}
		for _, v := range values[:len(p.Spec.By)] {
			id.PutText(string(v.Text))
		}
		event.ID = id.Data
	}
	e.id = event.ID
	if b.Named && e.names[event.Key] == "" {
		e.names[event.Key] = b.Name(row.Job)
	}

	if b.BatchLog && values != nil {
		id := submissionID{time: event.Micros, job: event.Key, task: row.Task}
		if i := slices.Index(p.Spec.By, spec.InputColumn); i >= 0 {
			id.input = string(values[i].Text)
		}
		end, start := values[len(p.Spec.By)].Number.Digits, values[len(p.Spec.By)+1].Number.Digits
		e.addSubmission(id, submission{end: end, start: start, copies: 1, passes: b.Passes(row), id: string(event.ID)})
	} else if b.Passes(row) {
		e.packer.Add(event)
	}
}

func (e *events) addSubmission(id submissionID, s submission) {
	old, known := e.submissions[id]
	copies := old.copies + s.copies
	if known && old.compare(s) > 0 {
		s = old
	}
	s.copies = copies
	e.submissions[id] = s
}

// join returns the events of both. e may be nil, and other cannot be used afterwards.
func (e *events) join(other *events) *events {
	if e == nil {
		return other
	}
	other.packer.Flush(func(_ string, batch dedup.Batch) {
		for event := range batch.All() {
			e.packer.Add(event)
		}
	})
	maps.Copy(e.names, other.names)
	for id, s := range other.submissions {
		e.addSubmission(id, s)
	}
	return e
}

// batches returns all events. e may be nil.
func (e *events) batches() (all []packed) {
	if e == nil {
		return nil
	}
	for id, s := range e.submissions {
		// Every copy goes on, for dedup to count.
		for i := 0; s.passes && i < s.copies; i++ {
			e.packer.Add(dedup.Event{Micros: id.time, Key: id.job, ID: []byte(s.id)})
		}
	}
	e.packer.Flush(func(bucket string, batch dedup.Batch) {
		earliest := datatypes.AfterTrace
		for event := range batch.All() {
			earliest = min(earliest, datatypes.Micros(event.Micros))
		}
		all = append(all, packed{bucket, batch.WithLabels(e.names), earliest})
	})
	return all
}
