package snapshot

import (
	"bytes"
	"errors"

	"example.com/jobstages/internal/store"
)

const (
	magic = "\x49\x60\x67\x2d"
	// trailer is in the last record of _metadata.
	trailer = "org.apache.flink.runtime.checkpoint.CheckpointProperties"
	// knownVersion is the format that Flink 1.20 writes.
	knownVersion = 4
)

// The kinds of handle, by the byte that starts each.
const (
	noHandle           = 0
	inline             = 1
	absoluteFile       = 2
	keyGroups          = 3
	operatorState      = 4
	relativeFile       = 6
	savepointKeyGroups = 7
	incremental        = 11
	keyGroupsWithID    = 12
)

var (
	errCutShort = errors.New("its _metadata is cut short")
	errUnknown  = errors.New("a part of the format that this program does not know")
)

// references returns the files that a snapshot's _metadata names. It reads as
// much of the format as this job's snapshots use. At anything else it stops
// without an error, since that is for Flink to judge.
func references(metadata []byte, dir string) ([]reference, error) {
	rest, ok := bytes.CutPrefix(metadata, []byte(magic))
	if !ok {
		return nil, errors.New("its _metadata is not Flink's")
	}
	r := reader{rest: rest, dir: dir}
	r.expect(4, knownVersion)
	r.take(8)      // the checkpoint's number
	r.expect(4, 0) // master hooks
	r.list(r.operator)
	if r.err == nil && !bytes.Contains(r.rest, []byte(trailer)) {
		r.err = errCutShort
	}
	if errors.Is(r.err, errUnknown) {
		return r.refs, nil
	}
	return r.refs, r.err
}

// reader reads what Java's DataOutput wrote. After an error it yields zeros.
type reader struct {
	rest []byte
	dir  string
	refs []reference
	err  error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) take(n int64) (taken []byte) {
	if n < 0 || n > int64(len(r.rest)) {
		r.fail(errCutShort)
	}
	if r.err == nil {
		taken, r.rest = r.rest[:n], r.rest[n:]
	}
	return taken
}

func (r *reader) number(width int64) (n int64) {
	for _, b := range r.take(width) {
		n = n<<8 | int64(b)
	}
	return n
}

func (r *reader) expect(width, want int64) {
	if r.number(width) != want {
		r.fail(errUnknown)
	}
}

func (r *reader) text() string { return string(r.take(r.number(2))) }

// index reads a count or an index. A negative one marks a task that had finished.
func (r *reader) index() int64 {
	n := r.number(4)
	if n >= 1<<31 {
		r.fail(errUnknown)
	}
	return n
}

func (r *reader) list(item func()) {
	for n := r.index(); n > 0 && r.err == nil; n-- {
		item()
	}
}

func (r *reader) operator() {
	r.take(16 + 4 + 4) // its ID, parallelism and maximum parallelism
	r.handle()         // its coordinator's state
	r.list(func() {
		r.index()
		r.list(r.handle) // operator state, managed and raw
		r.list(r.handle)
		r.handle() // keyed state, managed and raw
		r.handle()
		r.expect(8, 0) // the data in flight of an unaligned checkpoint
	})
}

func (r *reader) handle() {
	offsets := func() { r.take(8 * r.index()) }
	named := func() { r.text(); r.handle() }
	switch kind := r.number(1); kind {
	case noHandle:
	case inline:
		r.text()
		r.take(r.index())
	case absoluteFile:
		size := r.number(8)
		r.refer(Path(r.text()), size)
	case relativeFile:
		r.refer(store.Join(r.dir, r.text()), r.number(8))
	case operatorState:
		r.list(func() { r.text(); r.take(1); offsets() })
		r.handle()
	case keyGroups, savepointKeyGroups, keyGroupsWithID:
		r.take(4) // the first key group
		offsets()
		r.handle()
		if kind == keyGroupsWithID {
			r.text()
		}
	case incremental:
		r.take(8)         // the checkpoint's number
		r.text()          // the backend's ID
		r.take(4 + 4 + 8) // the key groups, and the bytes uploaded
		r.handle()
		r.list(named) // shared and private files
		r.list(named)
		r.text()
	default:
		r.fail(errUnknown)
	}
}

func (r *reader) refer(path string, size int64) {
	if r.err == nil {
		r.refs = append(r.refs, reference{path, size})
	}
}
