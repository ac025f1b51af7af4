package journal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/tracker/stages"
	"example.com/jobstages/transforms/dedup"
)

// entry is the content of one file: a poll's new events, or a snapshot of all that is still needed.
type entry struct {
	position
	// Stamp is the watermark at which a poll's events were read.
	Stamp datatypes.Micros
	// Jobs is in a snapshot alone. Its Events are folded in there, and are kept only to know their repeats.
	Jobs   stages.Recap
	Events []bucketed
}

// position is how far a stream had come.
type position struct {
	Run string
	// Restriction is the source's own, in its coder. Topics says which source's.
	Restriction []byte
	Topics      bool
	Watermark   datatypes.Micros
	// Written is a watermark before which all is in the tables: the rows due, and those of the events read.
	Written datatypes.Micros
	// Floor is the time before which events may have been forgotten.
	Floor   datatypes.Micros
	Repeats int64
}

type bucketed struct {
	Bucket string
	Batch  dedup.Batch
}

var entryFormat = wire.Format{Name: "record of what was read", Version: 1}

// writeTo writes the entry a batch at a time, and then a CRC-32 of it.
func (e entry) writeTo(file io.Writer) error {
	sum := crc32.NewIEEE()
	w := bufio.NewWriterSize(io.MultiWriter(file, sum), 64<<10)
	b := wire.Buffer{Data: entryFormat.Encode(wire.Bool(e.Topics), int64(e.Watermark), int64(e.Written), int64(e.Floor), e.Repeats, int64(e.Stamp))}
	put := func(data []byte) {
		b.Put(int64(len(data)))
		_, _ = w.Write(b.Data) // Flush returns the error.
		_, _ = w.Write(data)
		b.Data = b.Data[:0]
	}
	b.PutText(e.Run)
	put(e.Restriction)
	put(e.Jobs)
	for _, events := range e.Events {
		data, err := events.Batch.MarshalBinary()
		if err != nil {
			return err
		}
		b.PutText(events.Bucket)
		put(data)
	}
	if err := w.Flush(); err != nil {
		return err
	}
	_, err := file.Write(sum.Sum(nil))
	return err
}

// decodeEntry returns an entry that shares no memory with the file.
func decodeEntry(file []byte) (e entry, err error) {
	end := max(len(file)-crc32.Size, 0)
	// A later version is named as such, whatever its checksum is like.
	if end == 0 || file[0] <= entryFormat.Version && crc32.ChecksumIEEE(file[:end]) != binary.BigEndian.Uint32(file[end:]) {
		return e, entryFormat.Damaged()
	}
	err = entryFormat.Read(file[:end], func(_ byte, b *wire.Buffer) {
		time := func() datatypes.Micros { return datatypes.Micros(b.Next()) }
		e.position = position{Topics: b.Next() != 0, Watermark: time(), Written: time(), Floor: time(), Repeats: b.Next()}
		e.Stamp, e.Run = time(), b.NextText()
		e.Restriction, e.Jobs = bytes.Clone(b.NextBytes()), bytes.Clone(b.NextBytes())
		for len(b.Data) > 0 {
			events := bucketed{Bucket: b.NextText()}
			if events.Batch.UnmarshalBinary(b.NextBytes()) != nil {
				b.Fail()
			}
			e.Events = append(e.Events, events)
		}
	})
	return e, err
}
