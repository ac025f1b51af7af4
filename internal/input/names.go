package input

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf8"

	"example.com/jobstages/datatypes"
)

const paddedNamesWarning = "some job names start or end with a space, which counts as part of the name"

func checkName(what string, name []byte) error {
	switch {
	case len(bytes.TrimSpace(name)) == 0:
		return fmt.Errorf("the %s name is empty", what)
	case !utf8.Valid(name):
		return fmt.Errorf("the %s name %.40q is not UTF-8; save the file in that encoding", what, name)
	}
	return nil
}

// taskNamed returns the index that stands for a task's name: the first 63 bits of its SHA-256.
func taskNamed(name []byte) int64 {
	sum := sha256.Sum256(name)
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// jobNamer remembers the job names that one decoder has met in one file.
type jobNamer struct {
	ids map[string]datatypes.JobID
	// fresh holds those that the file's report does not have yet.
	fresh []namedJob
}

type namedJob struct {
	id   datatypes.JobID
	name string
}

func (n *jobNamer) id(name []byte) datatypes.JobID {
	const mostRemembered = 1 << 16
	if id, ok := n.ids[string(name)]; ok {
		return id
	}
	if n.ids == nil || len(n.ids) == mostRemembered {
		n.ids = map[string]datatypes.JobID{}
	}
	job := namedJob{name: string(name)}
	job.id = datatypes.JobNamed(job.name)
	n.ids[job.name], n.fresh = job.id, append(n.fresh, job)
	return job.id
}

// addName refuses to take two names for one job.
func addName(names map[datatypes.JobID]string, job namedJob) error {
	if old, ok := names[job.id]; ok && old != job.name {
		return fmt.Errorf("the job names %q and %q have the same 63-bit hash; rename one", min(old, job.name), max(old, job.name))
	}
	names[job.id] = job.name
	return nil
}

func mixedNames(reports []Report) error {
	var named, numbered []*Report
	for i := range reports {
		if r := &reports[i]; r.Rows > 0 && r.Named {
			named = append(named, r)
		} else if r.Rows > 0 {
			numbered = append(numbered, r)
		}
	}
	if len(named) > 0 && len(numbered) > 0 {
		return errors.New("the jobs of " + named[0].Name + " have names, but those of " + numbered[0].Name + " have numbers; one run cannot mix the two")
	}
	if len(named) < 2 {
		return nil
	}
	all := map[datatypes.JobID]string{}
	for _, r := range named {
		for id, name := range r.Names {
			if err := addName(all, namedJob{id, name}); err != nil {
				return err
			}
		}
	}
	return nil
}
