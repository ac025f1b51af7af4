package traceio

import (
	"encoding/binary"
	"math/bits"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/sdk/wire"
)

// record is a task event with its values, on its way to deduplication. It starts with a header of fixed
// size, which can be hashed and compared as it lies: the job, the time and the task, and a word of flags
// and length. A slice of this type may go on with further records.
type record []byte

const (
	headerBytes = 3*8 + 4

	typeMask     = 1<<4 - 1
	passesFlag   = 1 << 4 // The row passes the tests of Params.Where.
	measuredFlag = 1 << 5 // As for [folder.add].
	repeatFlag   = 1 << 6 // Another record stands for this event.
	lengthShift  = 7
)

func appendRecord(data []byte, r *input.Row, flags uint32, values []input.Value) []byte {
	start := len(data)
	data = binary.LittleEndian.AppendUint64(data, uint64(r.Job))
	data = binary.LittleEndian.AppendUint64(data, uint64(r.Time))
	data = binary.LittleEndian.AppendUint64(data, uint64(r.Task))
	b := wire.Buffer{Data: append(data, 0, 0, 0, 0)}
	for i := range values {
		switch v := &values[i]; {
		case !v.Present:
			b.Put(absentValue)
		case v.Text != nil:
			b.Put(int64(len(v.Text)))
			b.Data = append(b.Data, v.Text...)
		default:
			b.Put(numberValue, v.Number.Digits, int64(v.Number.Exponent))
		}
	}
	record(b.Data[start:]).setWord(uint32(len(b.Data)-start)<<lengthShift | flags | uint32(r.Type))
	return b.Data
}

// A value starts with one of these, or else with the length of its text.
const absentValue, numberValue = -1, -2

func (r record) field(i int) uint64  { return binary.LittleEndian.Uint64(r[8*i:]) }
func (r record) word() uint32        { return binary.LittleEndian.Uint32(r[3*8:]) }
func (r record) setWord(word uint32) { binary.LittleEndian.PutUint32(r[3*8:], word) }
func (r record) size() int           { return int(r.word() >> lengthShift) }

func (r record) row() input.Row {
	return input.Row{
		Job: datatypes.JobID(r.field(0)), Time: datatypes.Micros(r.field(1)), Task: int64(r.field(2)), Type: datatypes.EventType(r.word() & typeMask),
	}
}

// appendValues appends the record's values, whose texts stay in its memory.
func (r record) appendValues(values []input.Value) []input.Value {
	for b := (wire.Buffer{Data: r[headerBytes:r.size()]}); len(b.Data) > 0; {
		switch n := b.Next(); n {
		case absentValue:
			values = append(values, input.Value{})
		case numberValue:
			values = append(values, input.Value{Present: true, Number: cell.Decimal{Digits: b.Next(), Exponent: int32(b.Next())}})
		default:
			values = append(values, input.Value{Present: true, Text: b.Data[:n]})
			b.Data = b.Data[n:]
		}
	}
	return values
}

func (r record) hash() uint64 {
	high, low := bits.Mul64(r.field(0)^r.field(2)*0x9e3779b97f4a7c15, r.field(1)^0xd6e8feb86659fd93)
	return (high ^ low ^ r.field(2)) * 0x9e3779b97f4a7c15
}

func (r record) sameEvent(o record) bool {
	return [3 * 8]byte(r) == [3 * 8]byte(o) && (r.word()^o.word())&typeMask == 0
}
