package source

import (
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/internal/spec"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/distinct"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/transforms/dedup"
)

func init() { beam.RegisterFunction(job.SplitEventID) }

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
	// records holds a batch log's until [events.pack] makes jobs of them. fold is set with the first.
	records []byte
	fold    *distinct.Fold
	by      []string
	id      []byte
}

func newEvents(batchLog bool) *events {
	e := &events{packer: dedup.NewPacker(buckets), names: map[int64]string{}}
	if batchLog {
		e.packer = dedup.NewPacker(batchLogBuckets)
	}
	return e
}

// add takes a SUBMIT or an ending, with the columns of [Params.Options].
func (e *events) add(p *Params, b *rows.Block, row int) {
	e.by = p.Spec.By
	if name, key := b.Values[len(b.Values)-1].Texts[row], int64(b.Jobs[row]); len(name) > 0 && e.names[key] == "" {
		e.names[key] = string(name)
	}
	if !b.BatchLog {
		if b.Passes[row] {
			e.addEvent(b.Event(row), b, row, job.Origin{})
		}
		return
	}
	if e.fold == nil {
		e.fold = distinct.NewFold(p.schema(spec.Tasks))
		e.fold.WithRecords = true
	}
	e.records = e.fold.Append(e.records, b, row)
	// The next record of a resized job is no submission, and may come alone.
	if r := &b.Records[row]; r.Kind.Has(batchjob.Resized) && r.End > r.Submit {
		next := b.Event(row)
		next.Time = r.End
		e.addEvent(next, b, row, job.Origin{Cluster: r.Cluster, Void: true})
	}
}

func (e *events) addEvent(what datatypes.Event, b *rows.Block, row int, origin job.Origin) {
	var by []rows.Values
	if what.Type == datatypes.Submit {
		by = b.Values[:len(e.by)]
	}
	if i := slices.Index(e.by[:len(by)], spec.InputColumn); i >= 0 {
		origin.Input = crc32.ChecksumIEEE(by[i].Texts[row])
	}
	event := Event(e.id, what)
	id := wire.Buffer{Data: origin.Append(event.ID)}
	for i := range by {
		id.PutText(string(by[i].Texts[row]))
	}
	event.ID, e.id = id.Data, id.Data
	e.packer.Add(event)
}

// size returns the bytes that are held.
func (e *events) size() int { return e.packer.Size() + len(e.records) }

// pack moves the jobs of the records into the packer, and returns that. A job that fails the tests goes on as
// void, so that no later record of it counts. Every copy goes on, for dedup to count.
func (e *events) pack() *dedup.Packer {
	if len(e.records) == 0 {
		return e.packer
	}
	e.fold.Run(e.records, func(b *rows.Block) {
		for row, r := range b.Records {
			for range r.Copies {
				e.addEvent(b.Event(row), b, row, job.Origin{Cluster: r.Cluster, Void: !b.Passes[row]})
			}
		}
	})
	e.records = e.records[:0]
	return e.packer
}

// join returns the events of both. e may be nil, and other cannot be used afterwards.
func (e *events) join(other *events) *events {
	other.pack()
	other.records, other.fold = nil, nil
	if e == nil {
		return other
	}
	other.packer.Flush(func(_ string, batch dedup.Batch) {
		for event := range batch.All() {
			e.packer.Add(event)
		}
	})
	maps.Copy(e.names, other.names)
	return e
}

// flush gives emit all events. e may be nil.
func (e *events) flush(emit func(bucket string, batch dedup.Batch)) {
	if e != nil {
		e.packer.Flush(func(bucket string, batch dedup.Batch) { emit(bucket, batch.WithLabels(e.names)) })
	}
}
