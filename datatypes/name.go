package datatypes

import (
	"crypto/sha256"
	"encoding/binary"
)

// JobNamed returns the ID that stands for a job's name, in a log whose jobs have names: the first 63
// bits of its SHA-256. It is the same in every table, run and release.
func JobNamed(name string) JobID {
	sum := sha256.Sum256([]byte(name))
	return JobID(binary.BigEndian.Uint64(sum[:]) >> 1)
}
