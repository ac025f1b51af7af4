package watch

import (
	"cmp"
	"hash/crc32"
	"hash/fnv"
	"io"
	"maps"
	"slices"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/stream/source"
)

// mark says what has been read of a file. Unlike a fingerprint, it still holds when the file grows.
type mark struct {
	// file is a hash of the path if the file is tailed, and otherwise of its fingerprint, which a rename
	// leaves alone. readAt is a hash of the path in both cases.
	file, readAt int64
	summary
	// until, if set, means that only the rows before that time have been handed over.
	until datatypes.Micros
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
	// checksum tells the file under any name, and head, unless it is 0, rules out most others: see [checksumsAt].
	checksum, head uint32
	// header is what comes before the first row, here or in the file that had the path before.
	header string
}

func hashOf(text string) int64 {
	h := fnv.New64a()
	_, _ = io.WriteString(h, text) // A hash takes all.
	return int64(h.Sum64())
}

// checkedBytes are taken from a file's start, and from before an offset. That costs the same for any size.
const checkedBytes = 1024

// checksumsAt returns that of both parts, and that of the first.
func checksumsAt(file io.ReaderAt, offset int64) (both, head uint32, err error) {
	length := min(offset, checkedBytes)
	data := make([]byte, 2*length)
	for i, at := range []int64{0, offset - length} {
		if _, err := io.ReadFull(io.NewSectionReader(file, at, length), data[int64(i)*length:][:length]); err != nil {
			return 0, 0, err
		}
	}
	return crc32.ChecksumIEEE(data), crc32.ChecksumIEEE(data[:length]), nil
}

// isIn reports whether a file starts with what has been read up to the position.
func (p position) isIn(file io.ReaderAt) bool {
	sum, _, err := checksumsAt(file, p.offset)
	return err == nil && sum == p.checksum
}

const (
	// maxRetired is ample for the files that are in the middle of a rotation, or come back, at one time.
	maxRetired = 32
	// maxDetailed bounds the marks with a whole digest, as all pass through the runner at every poll.
	maxDetailed = 8
)

// marks holds those of one table.
type marks struct {
	byFile map[int64]mark
	// retired holds the last marks whose file is gone or has other content, oldest first. retirements counts all.
	retired     []mark
	retirements int
	// encoded is part of the stored format. It is out of date if changed.
	encoded []byte
	changed bool
}

var marksFormat = wire.Format{Name: "list of marks in files", Version: 2}

func decodeMarks(encoded []byte) (marks, error) {
	ms := marks{byFile: map[int64]mark{}, encoded: encoded}
	if len(encoded) == 0 {
		return ms, nil
	}
	err := marksFormat.Read(encoded, func(version byte, b *wire.Buffer) {
		for len(b.Data) > 0 {
			retired := b.Next() != 0
			ms.put(decodeMark(version, b), retired)
		}
	})
	ms.changed = false
	return ms, err
}

func decodeMark(version byte, b *wire.Buffer) mark {
	m := mark{file: b.Next(), summary: summary{firstRow: b.Next(), rows: b.Next(), first: datatypes.Micros(b.Next())}}
	m.last = m.first + datatypes.Micros(b.Next())
	if path := b.NextText(); path != "" {
		m.position = position{
			path: path, input: b.NextText(), header: b.NextText(), rotated: b.Next() != 0, sinceNanos: b.Next(),
			offset: b.Next(), lines: b.Next(), checksum: uint32(b.Next()), head: uint32(b.Next()),
		}
	}
	if version == 1 { // It had a time in the place of head.
		m.readAt, m.head, m.unsummed = m.file, 0, m.rows > 0
		return m
	}
	m.readAt, m.until, m.unsummed, m.sum, m.digest = m.file^b.Next(), datatypes.Micros(b.Next()), b.Next() != 0, uint32(b.Next()), b.NextText()
	return m
}

// encode returns the same bytes for as long as nothing changes.
func (ms *marks) encode() []byte {
	if ms.changed {
		ms.dropDetail()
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
		b.Put(wire.Bool(m.rotated), m.sinceNanos, m.offset, m.lines, int64(m.checksum), int64(m.head))
	}
	b.Put(m.file^m.readAt, int64(m.until), wire.Bool(m.unsummed), int64(m.sum))
	b.PutText(m.digest)
}

// dropDetail leaves a digest only to the marks with the latest rows, whose files are the likeliest to be written
// anew. A path keeps two at most: its file's and that of the one before.
func (ms *marks) dropDetail() {
	var detailed []mark
	for m := range ms.all {
		if m.digest != "" {
			detailed = append(detailed, m)
		}
	}
	slices.Reverse(detailed)
	slices.SortStableFunc(detailed, func(a, b mark) int { return cmp.Compare(b.last, a.last) })
	atPath, kept := map[int64]int{}, 0
	for _, m := range detailed {
		if kept < maxDetailed && atPath[m.readAt] < 2 {
			atPath[m.readAt]++
			kept++
		} else if i := slices.Index(ms.retired, m); i >= 0 {
			ms.retired[i].digest = ""
		} else {
			m.digest = ""
			ms.byFile[m.file] = m
		}
	}
}

func (ms *marks) put(m mark, retired bool) {
	ms.changed = true
	if retired {
		ms.retired = append(ms.retired, m)
	} else {
		ms.byFile[m.file] = m
	}
}

func (ms *marks) retire(m mark) {
	delete(ms.byFile, m.file)
	ms.put(m, true)
	ms.retirements++
}

// putPartial notes how far the rows of m have been handed over. If that is [source.NoHold], it drops the note.
func (ms *marks) putPartial(m mark, until datatypes.Micros) {
	ms.retired = slices.DeleteFunc(ms.retired, func(old mark) bool { return old.until != 0 && old.firstRow == m.firstRow })
	if until != source.NoHold {
		m.digest = ""
		ms.put(mark{summary: m.summary, until: until}, true)
	}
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

// retireGone retires the marks of all but the given files. While some wait to be read whole, any retired mark
// may be that of one of them.
func (ms *marks) retireGone(files map[string]*file) {
	present, limit := make(map[int64]bool, 2*len(files)), maxRetired
	for _, f := range files {
		present[f.pathHash], present[f.fingerprint.id()] = true, true
		if f.state == settling || f.state == ready && !f.hasRow {
			limit = maxRetired + 2*len(files)
		}
	}
	for _, m := range ms.byFile {
		if !present[m.file] {
			ms.retire(m)
		}
	}
	if len(ms.retired) <= limit {
		return
	}
	// Those that go on under another name are the first to be spared.
	live := make(map[[2]int64]bool, len(ms.byFile))
	for _, m := range ms.byFile {
		live[[2]int64{m.firstRow, m.rows}] = m.rows > 0
	}
	ms.retired = slices.DeleteFunc(ms.retired, func(m mark) bool { return live[[2]int64{m.firstRow, m.rows}] })
	ms.retired, ms.changed = slices.Clone(ms.retired[max(len(ms.retired)-limit, 0):]), true
}
