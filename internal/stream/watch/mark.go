package watch

import (
	"hash/crc32"
	"hash/fnv"
	"io"
	"maps"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/sdk/wire"
)

// mark says what has been read of a file. Unlike a fingerprint, it still holds when the file grows.
type mark struct {
	// file is a hash of the path, and firstRow one of the first row's identity.
	file, firstRow int64
	// rows counts those read, whose times go from first to last.
	rows        int64
	first, last datatypes.Micros
	// position is zero for a file that is read whole.
	position
}

// position is where a tailed file goes on.
type position struct {
	path, input string
	// rotated means that no input names the file, which was found by its content.
	rotated bool
	// sinceNanos is the time of the last change of the first file that was seen at the path.
	sinceNanos int64
	// offset is that of the next record, and lines the number of lines before it.
	offset, lines int64
	// checksum tells the file under any name: see [checksumAt].
	checksum uint32
	// header is what comes before the first row, here or in the file that had the path before.
	header string
	// from is the earliest time to expect from the offset on.
	from datatypes.Micros
}

func hashOf(text string) int64 {
	h := fnv.New64a()
	_, _ = io.WriteString(h, text) // A hash takes all.
	return int64(h.Sum64())
}

// count takes in a report of further rows.
func (m *mark) count(r input.Report) {
	counts := rows.Counts{First: m.first, Last: m.last, Timed: m.last > 0}
	counts.Add(r.Counts)
	m.first, m.last = counts.First, counts.Last
	m.rows += r.Rows - r.AllocRows
}

// checksumAt covers a file's first kilobyte, and the one before an offset. That costs the same for any size.
func checksumAt(file io.ReaderAt, offset int64) (uint32, error) {
	length := min(offset, 1024)
	data := make([]byte, 2*length)
	for i, at := range []int64{0, offset - length} {
		if _, err := io.ReadFull(io.NewSectionReader(file, at, length), data[int64(i)*length:][:length]); err != nil {
			return 0, err
		}
	}
	return crc32.ChecksumIEEE(data), nil
}

// isIn reports whether a file starts with what has been read up to the position.
func (p position) isIn(file io.ReaderAt) bool {
	sum, err := checksumAt(file, p.offset)
	return err == nil && sum == p.checksum
}

// maxRetired is ample for the files that are in the middle of a rotation at one time.
const maxRetired = 32

// marks holds those of one table.
type marks struct {
	byFile map[int64]mark
	// retired holds the last positions that are no longer in the file at their path, oldest first.
	retired []mark
	// encoded is part of the stored format. It is out of date if changed.
	encoded []byte
	changed bool
}

var marksFormat = wire.Format{Name: "list of marks in files", Version: 1}

func decodeMarks(encoded []byte) (marks, error) {
	ms := marks{byFile: map[int64]mark{}, encoded: encoded}
	if len(encoded) == 0 {
		return ms, nil
	}
	err := marksFormat.Read(encoded, func(_ byte, b *wire.Buffer) {
		for len(b.Data) > 0 {
			retired := b.Next() != 0
			m := mark{file: b.Next(), firstRow: b.Next(), rows: b.Next(), first: datatypes.Micros(b.Next())}
			m.last = m.first + datatypes.Micros(b.Next())
			if path := b.NextText(); path != "" {
				m.position = position{
					path: path, input: b.NextText(), header: b.NextText(), rotated: b.Next() != 0, sinceNanos: b.Next(),
					offset: b.Next(), lines: b.Next(), checksum: uint32(b.Next()), from: datatypes.Micros(b.Next()),
				}
			}
			ms.put(m, retired)
		}
	})
	ms.changed = false
	return ms, err
}

// encode returns the same bytes for as long as nothing changes.
func (ms *marks) encode() []byte {
	if ms.changed {
		b := wire.Buffer{Data: marksFormat.Encode()}
		for _, m := range ms.retired {
			m.encode(&b, true)
		}
		for _, m := range ms.byFile {
			m.encode(&b, false)
		}
		ms.encoded, ms.changed = b.Data, false
	}
	return ms.encoded
}

func (m mark) encode(b *wire.Buffer, retired bool) {
	b.Put(wire.Bool(retired), m.file, m.firstRow, m.rows, int64(m.first), int64(m.last-m.first))
	b.PutText(m.path)
	if m.path != "" {
		b.PutText(m.input)
		b.PutText(m.header)
		b.Put(wire.Bool(m.rotated), m.sinceNanos, m.offset, m.lines, int64(m.checksum), int64(m.from))
	}
}

func (ms *marks) put(m mark, retired bool) {
	ms.changed = true
	if !retired {
		ms.byFile[m.file] = m
		return
	}
	delete(ms.byFile, m.file)
	ms.retired = append(ms.retired[max(len(ms.retired)+1-maxRetired, 0):], m)
}

// all yields the marks, those retired first.
func (ms *marks) all(yield func(mark) bool) {
	for _, m := range ms.retired {
		if !yield(m) {
			return
		}
	}
	maps.Values(ms.byFile)(yield)
}

// retireGone retires the marks of all but the given files.
func (ms *marks) retireGone(files map[string]*file) {
	present := make(map[int64]bool, len(files))
	for _, f := range files {
		present[f.pathHash] = true
	}
	for _, m := range ms.byFile {
		if !present[m.file] {
			ms.put(m, true)
		}
	}
}
