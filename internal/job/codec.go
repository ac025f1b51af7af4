package job

import (
	"math/big"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spec"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[State](), encodeState, decodeState)
}

// stateFormat is that of a [State] as an element of its own.
var stateFormat = wire.Format{Name: "state of a job", Version: 2}

func encodeState(s State) []byte {
	b := wire.Buffer{Data: stateFormat.Encode(int64(s.ID), s.Group)}
	s.Encode(&b)
	return b.Data
}

func decodeState(record []byte) (s State, err error) {
	var b wire.Buffer
	if b.Data, err = stateFormat.Decode(record, (*int64)(&s.ID), &s.Group); err != nil {
		return s, err
	}
	s.Decode(&b)
	if b.Err() != nil {
		return s, stateFormat.Damaged()
	}
	return s, nil
}

// An encoded state is a sequence of sections, each after its tag. What a job lacks takes no room.
// Checkpoints hold these bytes, so a tag keeps its number and its layout. They hold no sums and no rows.
const (
	endTag = iota
	submitsTag
	eventTag
	countsTag
	valueTag
	sumTag
	rowsTag
	instantsTag
)

// Encode appends all of s but its key.
func (s *State) Encode(b *wire.Buffer) {
	if len(s.Spans) > 0 {
		b.Put(submitsTag)
		encodeSubmits(b, s.Submits)
	}
	for _, e := range s.Events {
		b.Put(eventTag, int64(e.Time), int64(e.Type))
	}
	if s.TaskCounts != (TaskCounts{}) {
		b.Put(countsTag, s.Evictions, s.Failures, s.Kills)
	}
	for _, v := range s.Values {
		b.Put(valueTag, int64(v.Index), int64(v.Reduce), int64(v.At), v.Number)
		b.PutText(v.Text)
	}
	for _, sum := range s.Sums {
		b.Put(sumTag)
		encodeSum(b, sum)
	}
	if len(s.Rows) > 0 {
		b.Put(rowsTag, int64(len(s.Rows)))
		b.Data = append(b.Data, s.Rows...)
	}
	if len(s.Instants) > 0 {
		b.Put(instantsTag)
		encodeSubmits(b, Submits{Spans: s.Instants})
	}
	b.Put(endTag)
}

// Decode removes from b what [State.Encode] appended, and adds it to s without normalizing.
func (s *State) Decode(b *wire.Buffer) {
	for {
		switch b.Next() {
		case endTag:
			return
		case submitsTag:
			decodeSubmits(b, &s.Submits)
		case eventTag:
			s.Events = append(s.Events, Event{Time: datatypes.Micros(b.Next()), Type: datatypes.EventType(b.Next())})
		case countsTag:
			s.add(TaskCounts{Evictions: b.Next(), Failures: b.Next(), Kills: b.Next()})
		case valueTag:
			s.Values.Add(Value{Index: int(b.Next()), Reduce: Reduce(b.Next()), At: datatypes.Micros(b.Next()), Number: b.Next(), Text: b.NextText()})
		case sumTag:
			s.Sums = append(s.Sums, decodeSum(b))
		case rowsTag:
			s.Rows = append(s.Rows, b.NextBytes()...)
		case instantsTag:
			instants := Submits{Spans: s.Instants}
			decodeSubmits(b, &instants)
			s.Instants = instants.Spans
		default:
			b.Fail()
		}
	}
}

func encodeSum(b *wire.Buffer, s SpanSum) {
	fn := slices.Index(spec.Funcs, s.fn)
	b.Put(int64(s.At), int64(s.Measure), int64(fn), s.Count)
	if fn < 0 {
		b.PutText(string(s.fn))
		for _, v := range s.values {
			b.Put(v.Digits, int64(v.Exponent))
		}
		return
	}
	large := ""
	if s.large != nil {
		large = s.large.Text(big.MaxBase)
	}
	b.Put(s.digits, int64(s.exponent))
	b.PutText(large)
}

func decodeSum(b *wire.Buffer) SpanSum {
	s := SpanSum{At: datatypes.Micros(b.Next()), Measure: int(b.Next())}
	fn := b.Next()
	if fn < 0 {
		s.Count = int64(b.Len())
		s.fn, s.values = spec.Func(b.NextText()), make([]cell.Decimal, s.Count)
		for i := range s.values {
			s.values[i] = cell.Decimal{Digits: b.Next(), Exponent: int32(b.Next())}
		}
		return s
	}
	s.Sum = Sum{fn: spec.Funcs[fn%int64(len(spec.Funcs))], Count: b.Next(), digits: b.Next(), exponent: int32(b.Next())}
	if large := b.NextText(); large != "" {
		s.large, _ = new(big.Int).SetString(large, big.MaxBase)
	}
	return s
}

// encodeSubmits writes each time as its distance from the one before.
func encodeSubmits(b *wire.Buffer, s Submits) {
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

func decodeSubmits(b *wire.Buffer, s *Submits) {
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
