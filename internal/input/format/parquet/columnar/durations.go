package columnar

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Positions and values in Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader                         = 2
	schemaFields                          = 1
	fieldName, fieldTypeKind, fieldType   = 0, 2, 3
	fieldChildren                         = 5
	durationKind, durationUnit, inMillis  = 18, 0, 1
	structKind                            = 13
	bytesBeforeMessage, bytesOfAReference = 8, 4
)

const maxPathBytes = 4096

var arrowUnits = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// markDurations finds the columns that are lengths of time. Parquet has no such type, so only the notes of
// the writer tell them from integers or times of day.
func (f *File) markDurations(meta *footer) {
	for _, n := range meta.Notes {
		switch n.Key {
		case "ARROW:schema":
			f.readArrowSchema(n.Value, len(meta.Schema))
		case "pandas":
			f.readPandasSchema(n.Value)
		}
	}
}

// column returns the one with that path, or one that is not the file's.
func (f *File) column(path string) *Column {
	if i := slices.IndexFunc(f.Columns, func(c Column) bool { return c.Path == path }); i >= 0 {
		return &f.Columns[i]
	}
	return &Column{}
}

// readPandasSchema is for fastparquet, which stores durations as times of day.
func (f *File) readPandasSchema(text string) {
	var schema struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"numpy_type"`
		}
	}
	_ = json.Unmarshal([]byte(text), &schema) // What it cannot read is no duration.
	for _, field := range schema.Columns {
		if c := f.column(field.Name); c.meaning == timeOfDay && strings.HasPrefix(field.Type, "timedelta64") {
			c.meaning = asStored
		}
	}
}

// readArrowSchema is for pyarrow and Polars, which store bare integers. It looks at no more fields than the
// file's schema has, since a damaged one could refer to the same field without end.
func (f *File) readArrowSchema(text string, maxFields int) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data) < bytesBeforeMessage || data[0] != 0xff { // An older Arrow wrote no durations.
		return
	}
	data = data[bytesBeforeMessage:]
	var walk func(parent flatbuffers.Table, position int, prefix string)
	walk = func(parent flatbuffers.Table, position int, prefix string) {
		fields := offset(parent, position)
		for n := 0; fields != 0 && n < parent.VectorLen(fields) && maxFields > 0 && len(prefix) < maxPathBytes; n++ {
			maxFields--
			field := flatbuffers.Table{Bytes: data, Pos: parent.Indirect(parent.Vector(fields) + flatbuffers.UOffsetT(bytesOfAReference*n))}
			path := prefix
			if name := offset(field, fieldName); name != 0 {
				path += field.String(field.Pos + name)
			}
			switch field.GetByteSlot(slot(fieldTypeKind), 0) {
			case durationKind:
				f.column(path).Duration = arrowUnits[child(field, fieldType).GetInt16Slot(slot(durationUnit), inMillis)]
			case structKind:
				walk(field, fieldChildren, path+".")
			}
		}
	}
	walk(*child(flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, messageHeader), schemaFields, "")
}

func slot(position int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*position) }

func offset(t flatbuffers.Table, position int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(position)))
}

func child(t flatbuffers.Table, position int) *flatbuffers.Table {
	c := new(flatbuffers.Table)
	t.Union(c, offset(t, position))
	return c
}
