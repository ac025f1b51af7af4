package job

import (
	"encoding/binary"

	"example.com/jobstages/datatypes"
)

// EventID appends to buf what tells an event from the others of its job and time: its type and its task.
// The bytes are part of the stored format.
func EventID(buf []byte, what datatypes.EventType, task int64) []byte {
	return binary.AppendVarint(append(buf, byte(what)), task)
}

// ParseEventID reads an ID that is not empty, and returns the bytes that follow it. The task is 0 if the ID has none.
func ParseEventID(id []byte) (what datatypes.EventType, task int64, rest []byte) {
	task, n := binary.Varint(id[1:])
	return datatypes.EventType(id[0]), task, id[1+max(n, 0):]
}
