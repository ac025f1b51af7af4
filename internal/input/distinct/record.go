// Package distinct gives each event once, and each batch job, however many rows tell of it. Rows are packed into
// records, which may be shelved or shuffled by their [Partition], and a [Fold] turns those back into blocks.
package distinct

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job/batchjob"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/spec"
)

// Schema says which values a record has.
type Schema struct {
	// Columns is what to ask the reader for. The columns of the tests come last: a job is tested once it is whole.
	Columns []columns.Column
	tests   []spec.Test
	// input is the index of the column that makes each input a log of its own, or -1.
	input    int
	hasCalls bool
}

// NewSchema returns that of some columns, for a table with these tests.
func NewSchema(wanted []columns.Column, input int, tests []spec.Test) *Schema {
	s := &Schema{Columns: slices.Clip(wanted), tests: tests, input: input}
	s.hasCalls = slices.ContainsFunc(wanted, func(c columns.Column) bool { return c.OfRecord == batchjob.CallNumber })
	for _, t := range tests {
		column := columns.Tested(t)
		column.BatchLog = true
		s.Columns = append(s.Columns, column)
	}
	return s
}

// record is a packed row. It starts with a header of fixed size, which can be hashed and compared as it lies: the
// job, the time and the task, and a word of flags and length. A batch job's goes on with the length of its details,
// and those. The values come last. A slice of this type may go on with further records.
type record []byte

const (
	headerBytes = 3*8 + 4

	typeMask    = 1<<4 - 1
	batchType   = typeMask // It stands for the type of a batch job's record, which is a SUBMIT.
	passesFlag  = 1 << 4   // The row passes the tests.
	traceFlag   = 1 << 5   // The row is of one of Google's traces.
	repeatFlag  = 1 << 6   // Another record stands for this one.
	lengthShift = 7
)

// A value starts with twice the length of its text, as a varint, or else with one of these odd bytes. A number goes
// on with its digits and its exponent. A value that follows from the details is derivedValue plus twice its column.
const absentValue, numberValue, derivedValue = 1, 3, 5

// Append appends the record of a row.
func (s *Schema) Append(data []byte, b *rows.Block, row int) []byte {
	start := len(data)
	data = slices.Grow(data, headerBytes)[:start+headerBytes]
	header := (*[headerBytes]byte)(data[start:])
	binary.LittleEndian.PutUint64(header[0:], uint64(b.Jobs[row]))
	binary.LittleEndian.PutUint64(header[8:], uint64(b.Times[row]))
	binary.LittleEndian.PutUint64(header[16:], uint64(b.Tasks[row]))
	flags := uint32(wire.Bool(b.Passes[row])*passesFlag|wire.Bool(b.Trace)*traceFlag) | uint32(b.Types[row])
	if b.BatchLog {
		flags |= batchType
		data = append(data, 0)
		if r := &b.Records[row]; len(s.Columns) > 0 || r.Kind != 0 || r.Cluster != 0 {
			data = appendDetails(data, r, b.Tasks[row])
			data[start+headerBytes] = byte(len(data) - start - headerBytes - 1)
		}
	}
	for i := range s.Columns {
		switch v := &b.Values[i]; {
		case v.Derived != 0:
			data = append(data, derivedValue+2*byte(v.Derived))
		case len(v.Texts) > 0 && len(v.Texts[row]) > 0:
			data = append(binary.AppendUvarint(data, 2*uint64(len(v.Texts[row]))), v.Texts[row]...)
		case len(v.Numbers) > 0 && v.Numbers[row].Present:
			data = binary.AppendVarint(append(data, numberValue), v.Numbers[row].Digits)
			data = binary.AppendVarint(data, int64(v.Numbers[row].Exponent))
		default:
			data = append(data, absentValue)
		}
	}
	record(data[start:]).setWord(uint32(len(data)-start)<<lengthShift | flags)
	return data
}

// The details start with these bytes and words. Varints follow, the least used last.
const (
	kindAt, phaseAt, endingAt = 0, 2, 3
	startAt, endAt, rowAt     = 4, 12, 20
	fixedBytes                = 28
)

func appendDetails(data []byte, r *batchjob.Record, task int64) []byte {
	start := len(data)
	data = slices.Grow(data, fixedBytes)[:start+fixedBytes]
	fixed := (*[fixedBytes]byte)(data[start:])
	binary.LittleEndian.PutUint16(fixed[kindAt:], uint16(r.Kind))
	fixed[phaseAt], fixed[endingAt] = byte(r.Phase), byte(r.Ending)
	binary.LittleEndian.PutUint64(fixed[startAt:], uint64(r.Start))
	binary.LittleEndian.PutUint64(fixed[endAt:], uint64(r.End))
	binary.LittleEndian.PutUint64(fixed[rowAt:], uint64(r.Place.Row))
	for _, n := range [...]int64{r.Cores + 1, r.GPUs + 1, int64(r.Cluster), r.Place.File, r.Call ^ task, int64(r.Logged ^ batchjob.Never)} {
		data = binary.AppendUvarint(data, uint64(n))
	}
	return data
}

// readDetails sets to what a batch job's record tells. Unless whole is set, that is only what its columns need.
func (r record) readDetails(to *batchjob.Record, whole bool) {
	*to = batchjob.Blank(r.time())
	if r[headerBytes] == 0 {
		return
	}
	fixed, rest := (*[fixedBytes]byte)(r[headerBytes+1:]), r[headerBytes+1+fixedBytes:]
	to.Kind, to.Phase, to.Ending = r.kind(), batchjob.Phase(fixed[phaseAt]), batchjob.Ending(fixed[endingAt])
	to.Start = datatypes.Micros(binary.LittleEndian.Uint64(fixed[startAt:]))
	to.End = datatypes.Micros(binary.LittleEndian.Uint64(fixed[endAt:]))
	next := func() int64 {
		var n uint64
		n, rest = cutVarint(rest)
		return int64(n)
	}
	to.Cores, to.GPUs = next()-1, next()-1
	if whole {
		to.Cluster, to.Place = uint32(next()), batchjob.Place{File: next(), Row: int64(binary.LittleEndian.Uint64(fixed[rowAt:]))}
		to.Call, to.Logged = next()^r.task(), datatypes.Micros(next())^batchjob.Never
	}
}

// value is one of a record's.
type value struct {
	text    []byte
	number  cell.Number
	derived batchjob.Column
}

func (v *value) isAbsent() bool { return v.text == nil && !v.number.Present && v.derived == 0 }

// cut reads the first of some packed values, and returns the others.
func (v *value) cut(values []byte) []byte {
	start, values := cutVarint(values)
	switch *v = (value{}); {
	case start%2 == 0:
		v.text, values = values[:start/2], values[start/2:]
	case start == numberValue:
		var digits, exponent uint64
		digits, values = cutVarint(values)
		exponent, values = cutVarint(values)
		v.number = cell.Number{Digits: signed(digits), Exponent: int32(signed(exponent)), Present: true}
	case start >= derivedValue:
		v.derived = batchjob.Column((start - derivedValue) / 2)
	}
	return values
}

// cutVarint is binary.Uvarint for bytes that are known to be good. Unlike that, it is inlined.
func cutVarint(data []byte) (n uint64, rest []byte) {
	for i := 0; ; i++ {
		n |= uint64(data[i]&0x7f) << (7 * i & 63)
		if data[i] < 0x80 {
			return n, data[i+1:]
		}
	}
}

// signed undoes what binary.AppendVarint does to the sign.
func signed(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

func (r record) field(i int) uint64     { return binary.LittleEndian.Uint64(r[8*i:]) }
func (r record) job() datatypes.JobID   { return datatypes.JobID(r.field(0)) }
func (r record) time() datatypes.Micros { return datatypes.Micros(r.field(1)) }
func (r record) task() int64            { return int64(r.field(2)) }
func (r record) word() uint32           { return binary.LittleEndian.Uint32(r[3*8:]) }
func (r record) setWord(word uint32)    { binary.LittleEndian.PutUint32(r[3*8:], word) }
func (r record) size() int              { return int(r.word() >> lengthShift) }
func (r record) isOfBatchJob() bool     { return r.word()&typeMask == batchType }

func (r record) eventType() datatypes.EventType {
	if r.isOfBatchJob() {
		return datatypes.Submit
	}
	return datatypes.EventType(r.word() & typeMask)
}

// kind is zero for an event.
func (r record) kind() batchjob.Kind {
	if !r.isOfBatchJob() || r[headerBytes] == 0 {
		return 0
	}
	return batchjob.Kind(binary.LittleEndian.Uint16(r[headerBytes+1+kindAt:]))
}

func (r record) values() []byte {
	if r.isOfBatchJob() {
		return r[headerBytes+1+int(r[headerBytes]) : r.size()]
	}
	return r[headerBytes:r.size()]
}

// hash is the same for all the records that may have to meet: those of one event, or of the batch jobs with one ID.
func (r record) hash() uint64 {
	job, time, task := r.field(0), r.field(1), r.field(2)
	if r.isOfBatchJob() && r.task() != rows.NoTask {
		job, time = 0, 0
	}
	high, low := bits.Mul64(job^task*0x9e3779b97f4a7c15, time^0xd6e8feb86659fd93)
	return (high ^ low ^ task) * 0x9e3779b97f4a7c15
}

// Partition returns the same number for all the rows that may have to meet. It has 32 bits.
// Rows that fold well stay together: some hours of a job, or a thousand of a scheduler's IDs and their arrays.
func Partition(b *rows.Block, row int) uint64 {
	near := uint64(b.Jobs[row]) + uint64(b.Times[row]>>34)<<40
	if b.BatchLog && b.Tasks[row] != rows.NoTask {
		near = uint64(b.Records[row].Call >> 10)
	}
	high, low := bits.Mul64(near, 0x9e3779b97f4a7c15)
	return (high ^ low) * 0xd6e8feb86659fd93 >> 32
}

// AppendPass appends the records that belong to one of several passes over a partition. They may lie in the spare
// room of to.
func AppendPass(to, records []byte, pass, passes int64) []byte {
	for len(records) > 0 {
		r := record(records)
		size := r.size()
		if int64(uint16(r.hash()>>16))%passes == pass || r.kind().Has(batchjob.OfArray) { // The highest bits pick the slot.
			to = append(to, records[:size]...)
		}
		records = records[size:]
	}
	return to
}
