package traceio

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input/columns"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/wire"
)

// record is a row of a block, on its way to deduplication. It starts with a header of fixed size, which can be
// hashed and compared as it lies: the job, the time and the task, and a word of flags and length. Eight bytes for
// each of the fields' latest follow, and then the other values. A slice of this type may go on with further records.
type record []byte

const (
	headerBytes = 3*8 + 4

	typeMask    = 1<<4 - 1
	passesFlag  = 1 << 4 // The row passes the tests.
	traceFlag   = 1 << 5 // The row is of one of Google's traces.
	repeatFlag  = 1 << 6 // Another record stands for this event.
	lengthShift = 7
)

// A value starts with one of these bytes, or else with twice the length of its text, as a varint. A number goes
// on with its digits and its exponent.
const absentValue, numberValue = 1, 3

func (f *fields) appendRecord(data []byte, b *rows.Block, row int) []byte {
	start := len(data)
	data = slices.Grow(data, headerBytes)[:start+headerBytes]
	header := (*[headerBytes]byte)(data[start:])
	binary.LittleEndian.PutUint64(header[0:], uint64(b.Jobs[row]))
	binary.LittleEndian.PutUint64(header[8:], uint64(b.Times[row]))
	binary.LittleEndian.PutUint64(header[16:], uint64(b.Tasks[row]))
	for i := f.latest.from; i < f.latest.to; i++ {
		time := int64(math.MinInt64)
		if n := b.Values[i].Numbers[row]; n.Present {
			time = n.Digits
		}
		data = binary.LittleEndian.AppendUint64(data, uint64(time))
	}
	for i := range f.latest.from {
		switch v := &b.Values[i]; {
		case len(v.Texts) > 0 && len(v.Texts[row]) > 0:
			data = append(binary.AppendUvarint(data, 2*uint64(len(v.Texts[row]))), v.Texts[row]...)
		case len(v.Numbers) > 0 && v.Numbers[row].Present:
			data = binary.AppendVarint(append(data, numberValue), v.Numbers[row].Digits)
			data = binary.AppendVarint(data, int64(v.Numbers[row].Exponent))
		default:
			data = append(data, absentValue)
		}
	}
	flags := uint32(wire.Bool(b.Passes[row])*passesFlag | wire.Bool(b.Trace)*traceFlag)
	record(data[start:]).setWord(uint32(len(data)-start)<<lengthShift | flags | uint32(b.Types[row]))
	return data
}

// appendRow appends a record to a block that has the fields' columns, but for latest. Its texts stay in the record's memory.
func (f *fields) appendRow(b *rows.Block, r record) {
	b.Jobs = append(b.Jobs, datatypes.JobID(r.field(0)))
	b.Times = append(b.Times, datatypes.Micros(r.field(1)))
	b.Tasks = append(b.Tasks, int64(r.field(2)))
	b.Types = append(b.Types, r.eventType())
	b.Passes = append(b.Passes, r.word()&passesFlag != 0)
	values := f.valuesOf(r)
	for i := range f.latest.from {
		var text []byte
		var number cell.Number
		var start, digits, exponent uint64
		switch start, values = cutVarint(values); start {
		case absentValue:
		case numberValue:
			digits, values = cutVarint(values)
			exponent, values = cutVarint(values)
			number = cell.Number{Digits: signed(digits), Exponent: int32(signed(exponent)), Present: true}
		default:
			text, values = values[:start/2], values[start/2:]
		}
		if v := &b.Values[i]; f.columns[i].Kind == columns.Text {
			v.Texts = append(v.Texts, text)
		} else {
			v.Numbers = append(v.Numbers, number)
		}
	}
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

func (f *fields) valuesOf(r record) []byte {
	return r[headerBytes+8*(f.latest.to-f.latest.from) : r.size()]
}

// supersedes prefers the record with the latest end, and then the latest start. Where those are the same,
// the records' own bytes decide, so that their order never does.
func (f *fields) supersedes(r, old record) bool {
	order := 0
	for i := range f.latest.to - f.latest.from {
		order = cmp.Or(order, cmp.Compare(r.latest(i), old.latest(i)))
	}
	return cmp.Or(order, cmp.Compare(r.word()&passesFlag, old.word()&passesFlag), bytes.Compare(f.valuesOf(r), f.valuesOf(old))) > 0
}

func (r record) field(i int) uint64             { return binary.LittleEndian.Uint64(r[8*i:]) }
func (r record) latest(i int) int64             { return int64(binary.LittleEndian.Uint64(r[headerBytes+8*i:])) }
func (r record) word() uint32                   { return binary.LittleEndian.Uint32(r[3*8:]) }
func (r record) setWord(word uint32)            { binary.LittleEndian.PutUint32(r[3*8:], word) }
func (r record) size() int                      { return int(r.word() >> lengthShift) }
func (r record) eventType() datatypes.EventType { return datatypes.EventType(r.word() & typeMask) }

func (r record) hash() uint64 {
	high, low := bits.Mul64(r.field(0)^r.field(2)*0x9e3779b97f4a7c15, r.field(1)^0xd6e8feb86659fd93)
	return (high ^ low ^ r.field(2)) * 0x9e3779b97f4a7c15
}

func (r record) sameEvent(o record) bool {
	return [3 * 8]byte(r) == [3 * 8]byte(o) && (r.word()^o.word())&typeMask == 0
}
