package rows

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input/cell"
	"example.com/jobstages/internal/sdk/fault"
)

var paddedNamesWarning = fault.Messagef("some job names start or end with a space, which counts as part of the name")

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

// taskNamed returns the index that stands for a task's name, unless nobody will look at it.
func (b *Builder) taskNamed(name []byte, t datatypes.EventType) int64 {
	switch {
	case (b.SkipTask && !b.Layout.BatchLog) || !b.Only.Has(t):
		return NoTask
	case b.Layout.BatchLog:
		return batchTaskNamed(name)
	}
	return hashTask(name)
}

func checkName(what string, name []byte) error {
	switch {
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

// batchTaskNamed is for a scheduler's IDs. Most are numbers, and no released checkpoint holds their hashes.
func batchTaskNamed(name []byte) int64 {
	const hashed = 1 << 62
	if n, ok := cell.BareDigits(name); ok && n < hashed && name[0] != '0' {
		return int64(n)
	}
	return int64(xxhash.Sum64(name)>>2) | hashed
}

// NamedJob is a job's name, and the ID that stands for it.
type NamedJob struct {
	ID   datatypes.JobID
	Name string
}

// jobNames remembers the names that one builder has met in one file.
type jobNames struct {
	byID map[datatypes.JobID]string
	// cache is indexed by a quick hash of the name, and grows with byID.
	cache []NamedJob
}

// trim keeps memory bounded.
func (n *jobNames) trim() {
	if len(n.byID) > 1<<16 {
		clear(n.byID)
		clear(n.cache)
	}
}

// jobNamed takes a name that is not empty.
func (b *Builder) jobNamed(text []byte) datatypes.JobID {
	n := &b.names
	if len(n.cache) <= 2*len(n.byID) {
		n.cache = make([]NamedJob, max(64, 4*len(n.cache)))
	}
	// A name may be in either of two places, so that two busy ones seldom push each other out.
	first := int(xxhash.Sum64(text)) & (len(n.cache) - 2)
	pair := n.cache[first : first+2]
	if pair[0].Name == string(text) {
		return pair[0].ID
	} else if pair[1].Name == string(text) {
		return pair[1].ID
	}
	name := string(text)
	job := NamedJob{datatypes.JobNamed(name), name}
	pair[0], pair[1] = job, pair[0]
	if n.byID[job.ID] == name {
		return job.ID
	}
	if n.byID == nil {
		n.byID = map[datatypes.JobID]string{}
	}
	n.byID[job.ID], b.NewNames = name, append(b.NewNames, job)
	if name != strings.TrimSpace(name) {
		b.Warn(paddedNamesWarning)
	}
	return job.ID
}
