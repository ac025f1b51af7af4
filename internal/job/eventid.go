package job

import (
	"encoding/binary"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
)

// An event's ID is its type and its task, then its [Origin] if it has one, and then its values to group by, as texts.
// The bytes are part of the stored format.

// EventID appends to buf what tells an event from the others of its job and time.
func EventID(buf []byte, what datatypes.EventType, task int64) []byte {
	return binary.AppendVarint(append(buf, byte(what)), task)
}

// Origin tells apart events with the same [EventID]. Each number stands for a name, and is 0 if there is none.
type Origin struct {
	Input, Cluster uint32
	// Void means that the event does not count, and only makes its later copies repeats.
	Void bool
}

// An origin starts with one of these, where a text starts with its length.
const originMark, voidMark = -1, -2

// Append appends the origin to an [EventID].
func (o Origin) Append(id []byte) []byte {
	if o == (Origin{}) {
		return id
	}
	b := wire.Buffer{Data: id}
	b.Put(originMark+wire.Bool(o.Void)*(voidMark-originMark), int64(o.Input), int64(o.Cluster))
	return b.Data
}

// cutEventID takes apart an ID that is not empty.
func cutEventID(id []byte) (name []byte, o Origin, values []byte) {
	_, n := binary.Varint(id[1:])
	name, values = id[:1+max(n, 0)], id[1+max(n, 0):]
	if b := (wire.Buffer{Data: values}); len(values) > 0 && values[0]%2 == 1 { // A negative varint is odd.
		o.Void = b.Next() == voidMark
		o.Input, o.Cluster = uint32(b.Next()), uint32(b.Next())
		values = b.Data
	}
	return name, o, values
}

// ParseEventID reads an ID that is not empty. The task is 0 if the ID has none, and a void event's type is Other.
func ParseEventID(id []byte) (what datatypes.EventType, task int64, values []byte) {
	name, origin, values := cutEventID(id)
	task, _ = binary.Varint(name[1:])
	if origin.Void {
		return datatypes.Other, task, values
	}
	return datatypes.EventType(id[0]), task, values
}

// SplitEventID is a dedup.Split. It leaves out the values, so an event counts once, with those of its first copy.
func SplitEventID(id []byte) (name []byte, origin [2]uint32) {
	name, o, _ := cutEventID(id)
	return name, [2]uint32{o.Input, o.Cluster}
}
