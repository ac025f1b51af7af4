package batch

import (
	"sync/atomic"

	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/store"
)

// Meter tells the launcher how many of the input's stored bytes were read in its own process.
type Meter struct {
	report func(done, total int64)
	total  int64
	done   atomic.Int64
}

// MeterOf returns a run's meter. In a worker's process it tells nobody.
func MeterOf(link launcher.Link) *Meter { return launcher.Local[Meter](link) }

func (m *Meter) start(inputs []store.File, report func(done, total int64)) {
	m.report = report
	for _, file := range inputs {
		m.total += file.Size
	}
}

// Advance counts bytes that were read. It is for any goroutine.
func (m *Meter) Advance(bytes int64) {
	if m.report != nil {
		m.report(m.done.Add(bytes), m.total)
	}
}
