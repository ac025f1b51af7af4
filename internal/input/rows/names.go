package rows

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/cell"
)

// isPlainName reports quickly whether name is ASCII and has no space around it, and so is good as it stands.
func isPlainName(name []byte) bool {
	n := len(name)
	var all uint64
	switch {
	case n == 0 || name[0] <= ' ' || name[n-1] <= ' ':
		return false
	case n < 4:
		all = uint64(name[0] | name[n/2] | name[n-1])
	case n < 8:
		all = uint64(binary.LittleEndian.Uint32(name) | binary.LittleEndian.Uint32(name[n-4:]))
	default:
		for i := 0; i < n-8; i += 8 {
			all |= cell.Word(name[i:])
		}
		all |= cell.Word(name[n-8:])
	}
	return all&0x8080808080808080 == 0
}

// hashesTasks reports whether anybody will look at the index that stands for a task's name. A batch log's repeats
// are found by it.
func (b *Builder) hashesTasks() bool { return !b.flags.SkipTask || b.Layout.BatchLog }

// taskNamed returns the index that stands for a task's name, unless nobody will look at it.
func (b *Builder) taskNamed(name []byte, t datatypes.EventType) int64 {
	switch {
	case !b.hashesTasks() || !b.flags.Only.Has(t):
		return NoTask
	case b.Layout.BatchLog:
		return batchTaskNamed(name)
	}
	return hashTask(name)
}

func checkName(what string, name []byte) error {
	switch {
	case isPlainName(name):
	case len(bytes.TrimSpace(name)) == 0:
		return fmt.Errorf("the %s name is empty", what)
	case !utf8.Valid(name):
		return fmt.Errorf("the %s name %.40q is not UTF-8; save the file in that encoding", what, name)
	}
	return nil
}

// hashTask returns the index that stands for a task's name: the first 63 bits of its SHA-256.
func hashTask(name []byte) int64 {
	sum := sha256.Sum256(name)
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// hashedTask is the least index that stands for a scheduler's ID which is no number.
const hashedTask = 1 << 62

// batchTaskNamed is for a scheduler's IDs. Most are numbers. Checkpoints hold what it and [hashTask] return.
func batchTaskNamed(name []byte) int64 {
	if n, ok := cell.BareDigits(name); ok && n < hashedTask && name[0] != '0' {
		return int64(n)
	}
	return int64(xxhash.Sum64(name)>>2) | hashedTask
}

// NamedJob is a job's name, and the ID that stands for it.
type NamedJob struct {
	ID   datatypes.JobID
	Name string
}

// jobNamed returns the ID that stands for a name, and notes the name unless it has lately.
func (b *Builder) jobNamed(text []byte) (datatypes.JobID, error) {
	if id, known := b.jobs.get(text); known {
		return datatypes.JobID(id), nil
	}
	if err := checkName("job", text); err != nil {
		return 0, err
	}
	name := string(text)
	id := datatypes.JobNamed(name)
	b.NewNames = append(b.NewNames, NamedJob{id, name})
	b.jobs.put(name, int64(id))
	return id, nil
}
