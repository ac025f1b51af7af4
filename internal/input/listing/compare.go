package listing

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/input"
	"example.com/jobstages/internal/input/rows"
	"example.com/jobstages/internal/job"
	"example.com/jobstages/internal/store"
)

// maxSampleRows bounds the memory of a comparison.
const maxSampleRows = 1 << 20

// sample stands for the events of some files. It holds those whose hash is below a limit, which is all of
// them up to maxSampleRows. So two samples hold the same events, in whatever order and form they came.
type sample struct {
	events []event
	limit  uint64
	// rows counts all events, and sum adds up their hashes.
	rows     int64
	sum      uint64
	hasTasks bool
	batchLog bool
	// err is the first reason why a file was not read to its end.
	err error
}

// event leaves its task out of the hash, since one form of a table may lack that column.
type event struct {
	hash uint64
	task int64
}

func sampleOf(ctx context.Context, files []store.File, o input.Options) *sample {
	s := &sample{limit: math.MaxUint64}
	var mu sync.Mutex
	add := func(b *rows.Block) {
		mu.Lock()
		defer mu.Unlock()
		s.batchLog = s.batchLog || b.BatchLog
		for row := range b.Len() {
			s.add(b.Event(row))
		}
	}
	for _, f := range files {
		_, err := input.Read(ctx, []store.File{f}, allRows(o), slices.Repeat([]func(*rows.Block){add}, runtime.GOMAXPROCS(0))...)
		s.err = cmp.Or(s.err, err)
	}
	return s
}

func (s *sample) add(r datatypes.Event) {
	hash := job.Mix(datatypes.JobID(job.Mix(r.Job) + job.Mix(datatypes.JobID(r.Time))*31 + uint64(r.Type)))
	s.rows++
	s.sum += hash
	s.hasTasks = s.hasTasks || r.Task != rows.NoTask
	if hash <= s.limit {
		s.events = append(s.events, event{hash, r.Task})
	}
	for len(s.events) > maxSampleRows && s.limit > 0 {
		s.lowerLimit(s.limit / 2)
	}
}

func (s *sample) lowerLimit(limit uint64) {
	s.limit = min(s.limit, limit)
	s.events = slices.DeleteFunc(s.events, func(e event) bool { return e.hash > s.limit })
}

// countShared leaves both samples with the same limit, and counts the events that are in both.
func countShared(a, b *sample) (shared int) {
	a.lowerLimit(b.limit)
	b.lowerLimit(a.limit)
	order := func(x, y event) int {
		if x.hash != y.hash || !a.hasTasks || !b.hasTasks {
			return cmp.Compare(x.hash, y.hash)
		}
		return cmp.Compare(x.task, y.task)
	}
	slices.SortFunc(a.events, order)
	slices.SortFunc(b.events, order)
	rest := a.events
	for _, e := range b.events {
		for len(rest) > 0 && order(rest[0], e) < 0 {
			rest = rest[1:]
		}
		if len(rest) > 0 && order(rest[0], e) == 0 {
			shared++
			rest = rest[1:]
		}
	}
	return shared
}

// within reports whether all events of s are among those of other, with which it shares this many.
func (s *sample) within(other *sample, shared int) bool {
	return shared == len(s.events) && (s.rows < other.rows || s.sum == other.sum)
}
