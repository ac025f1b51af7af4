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
	"example.com/jobstages/internal/cell"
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

// hashesTasks reports whether anybody will look at the index that stands for a task's name.
func (b *Builder) hashesTasks() bool { return !b.SkipTask || b.Layout.BatchLog }

// taskNamed returns the index that stands for a task's name, unless nobody will look at it.
func (b *Builder) taskNamed(name []byte, t datatypes.EventType) int64 {
	switch {
	case !b.hashesTasks() || !b.Only.Has(t):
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
	// cache grows with byID. It lacks the names that a [GridScanner] would mistake: those with spaces around
	// them, and any whose ID could be a row's index.
	cache memo
	// trims counts the times that all were forgotten. An ID from before then must be looked up again, or its
	// name would be missing from the batch.
	trims int
}

const maxCachedNames = 1 << 16

// trim keeps memory bounded.
func (n *jobNames) trim() {
	if len(n.byID) > maxCachedNames {
		clear(n.byID)
		clear(n.cache)
		n.trims++
	}
}

func (n *jobNames) memo() memo {
	if len(n.cache) <= min(4*len(n.byID), maxCachedNames/4) {
		n.cache = make(memo, max(64, 4*len(n.cache)))
	}
	return n.cache
}

// jobNamed takes a name that is not empty.
func (b *Builder) jobNamed(text []byte) datatypes.JobID {
	n := &b.names
	if id, known := n.memo().get(text); known {
		return datatypes.JobID(id)
	}
	name := string(text)
	job := NamedJob{datatypes.JobNamed(name), name}
	if job.ID >= MaxCut && len(trim(text)) == len(text) {
		n.cache.put(name, int64(job.ID))
	}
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
