package jobs

import (
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
)

// These types are most of a cluster's shuffle, so their coders are written out.
func init() {
	beam.RegisterCoder(reflect.TypeFor[Submits](), encodeSubmits, decodeSubmits)
	beam.RegisterCoder(reflect.TypeFor[Packed](), encodePacked, decodePacked)
}

func encodeSubmits(s Submits) []byte {
	var b wire.Buffer
	putSubmits(&b, s)
	return b.Data
}

func decodeSubmits(data []byte) (s Submits, err error) {
	b := wire.Buffer{Data: data}
	addSubmits(&b, &s)
	return s, b.Err()
}

func encodePacked(p Packed) []byte {
	var b wire.Buffer
	b.Put(wire.Bool(p.Settled), p.WithoutSubmit)
	return append(b.Data, p.Data...)
}

func decodePacked(data []byte) (Packed, error) {
	b := wire.Buffer{Data: data}
	p := Packed{Settled: b.Next() != 0, WithoutSubmit: b.Next()}
	p.Data, b.Data = b.Data, nil
	return p, b.Err()
}

// A record's body is a sequence of sections, each after its tag. What a job lacks takes no room.
const (
	submitsTag = iota
	eventTag
	totalsTag
	priorityTag
	userTag
	logicalNameTag
	classTag
)

func putJob(b *wire.Buffer, j *Job) {
	if len(j.Spans) > 0 {
		b.Put(submitsTag)
		putSubmits(b, j.Submits)
	}
	for _, e := range j.Events {
		b.Put(eventTag, int64(e.Time), int64(e.Type))
	}
	if j.Evictions+j.Failures+j.Kills > 0 {
		b.Put(totalsTag, j.Evictions, j.Failures, j.Kills)
	}
	if j.Priority.Present {
		b.Put(priorityTag, j.Priority.Value)
	}
	if j.User.Present {
		b.Put(userTag, int64(j.User.At))
		b.PutText(j.User.Value)
	}
	if j.LogicalName.Present {
		b.Put(logicalNameTag, int64(j.LogicalName.At))
		b.PutText(j.LogicalName.Value)
	}
	if j.Class.Present {
		b.Put(classTag, int64(j.Class.At), j.Class.Value)
	}
}

// addJob adds a record's body to what j holds.
func addJob(body []byte, j *Job) {
	b := &wire.Buffer{Data: body}
	for len(b.Data) > 0 {
		switch b.Next() {
		case submitsTag:
			addSubmits(b, &j.Submits)
		case eventTag:
			j.Events = append(j.Events, Event{Time: datatypes.Micros(b.Next()), Type: datatypes.EventType(b.Next())})
		case totalsTag:
			j.addTotals(TaskTotals{Evictions: b.Next(), Failures: b.Next(), Kills: b.Next()})
		case priorityTag:
			j.addTotals(TaskTotals{Priority: datatypes.Optional[int64]{Value: b.Next(), Present: true}})
		case userTag:
			j.User.add(Earliest[string]{At: datatypes.Micros(b.Next()), Value: b.NextText(), Present: true})
		case logicalNameTag:
			j.LogicalName.add(Earliest[string]{At: datatypes.Micros(b.Next()), Value: b.NextText(), Present: true})
		case classTag:
			j.Class.add(Earliest[int64]{At: datatypes.Micros(b.Next()), Value: b.Next(), Present: true})
		}
	}
}

// putSubmits writes each time as its distance from the one before.
func putSubmits(b *wire.Buffer, s Submits) {
	var previous datatypes.Micros
	b.Put(int64(len(s.Spans)))
	for _, span := range s.Spans {
		b.Put(int64(span.First-previous), int64(span.Last-span.First), span.Count)
		previous = span.Last
	}
	b.Put(int64(len(s.Tasks)))
	for _, t := range s.Tasks {
		b.Put(int64(t.At-previous), t.Low, t.High-t.Low)
		previous = t.At
	}
}

func addSubmits(b *wire.Buffer, s *Submits) {
	var previous datatypes.Micros
	n := b.Len()
	s.Spans = slices.Grow(s.Spans, n)
	for range n {
		first := previous + datatypes.Micros(b.Next())
		previous = first + datatypes.Micros(b.Next())
		s.Spans = append(s.Spans, datatypes.Span{First: first, Last: previous, Count: b.Next()})
	}
	n = b.Len()
	s.Tasks = slices.Grow(s.Tasks, n)
	for range n {
		previous += datatypes.Micros(b.Next())
		low := b.Next()
		s.Tasks = append(s.Tasks, TaskRange{At: previous, Low: low, High: low + b.Next()})
	}
}
