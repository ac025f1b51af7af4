package source

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/rows"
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
func Event(buf []byte, e datatypes.Event) dedup.Event {
	return dedup.Event{Micros: int64(e.Time), Key: int64(e.Job), ID: job.EventID(buf[:0], e.Type, e.Task)}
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

// add takes a SUBMIT or an ending, with the columns of [Params.Options]. A SUBMIT's ID goes on with the values to split by.
func (e *events) add(p *Params, b *rows.Block, row int) {
	event, names, values := Event(e.id, b.Event(row)), b.Values[0].Texts, b.Values[1:]
	hasValues := b.Types[row] == datatypes.Submit && len(values) > 0
	if hasValues {
		id := wire.Buffer{Data: event.ID}
		for _, by := range values[:len(p.Spec.By)] {
			id.PutText(string(by.Texts[row]))
		}
		event.ID = id.Data
	}
	e.id = event.ID
	if len(names[row]) > 0 && e.names[event.Key] == "" {
		e.names[event.Key] = string(names[row])
	}

	if b.BatchLog && hasValues {
		id := submissionID{time: event.Micros, job: event.Key, task: b.Tasks[row]}
		if i := slices.Index(p.Spec.By, spec.InputColumn); i >= 0 {
			id.input = string(values[i].Texts[row])
		}
		latest := values[len(p.Spec.By):]
		end, start := latest[0].Numbers[row].Digits, latest[1].Numbers[row].Digits
		e.addSubmission(id, submission{end: end, start: start, copies: 1, passes: b.Passes[row], id: string(event.ID)})
	} else if b.Passes[row] {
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
