package columnar

import (
	"encoding/base64"
	"slices"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go/format"
)

// Positions and values in Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader                         = 2
	schemaFields                          = 1
	fieldName, fieldTypeKind, fieldType   = 0, 2, 3
	durationKind, durationUnit, inMillis  = 18, 0, 1
	bytesBeforeMessage, bytesOfAReference = 8, 4
)

var arrowUnits = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// markDurations finds the columns at the top level that are lengths of time. Parquet has no such type, so
// pandas and Polars store bare integers, and their unit only in a copy of the Arrow schema.
func (f *File) markDurations(notes []format.KeyValue) {
	i := slices.IndexFunc(notes, func(note format.KeyValue) bool { return note.Key == "ARROW:schema" })
	if i < 0 {
		return
	}
	data, err := base64.StdEncoding.DecodeString(notes[i].Value)
	if err != nil || len(data) < bytesBeforeMessage || data[0] != 0xff { // An older Arrow wrote no durations.
		return
	}
	data = data[bytesBeforeMessage:]
	schema := child(flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, messageHeader)
	fields := offset(schema, schemaFields)
	for n := 0; fields != 0 && n < min(schema.VectorLen(fields), len(f.Columns)); n++ {
		field := flatbuffers.Table{Bytes: data, Pos: schema.Indirect(schema.Vector(fields) + flatbuffers.UOffsetT(bytesOfAReference*n))}
		if field.GetByteSlot(slot(fieldTypeKind), 0) != durationKind {
			continue
		}
		name, duration := field.String(field.Pos+offset(field, fieldName)), child(field, fieldType)
		if c := slices.IndexFunc(f.Columns, func(c Column) bool { return c.Path == name }); c >= 0 {
			f.Columns[c].Duration = arrowUnits[duration.GetInt16Slot(slot(durationUnit), inMillis)]
		}
	}
}

func slot(position int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*position) }

func offset(t flatbuffers.Table, position int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(position)))
}

func child(t flatbuffers.Table, position int) (c flatbuffers.Table) {
	t.Union(&c, offset(t, position))
	return c
}
