package source

import (
	"slices"
	"sync"
	"time"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
)

// maxInFlight bounds the bytes of events that are emitted and not yet processed.
const maxInFlight = 8 << 20

// pacer stands in for the back pressure that Prism lacks: left alone, a source would move a whole backlog
// into Prism's memory. It works where the source and the writer share a process, as they do there.
type pacer struct {
	mu sync.Mutex
	// inFlight holds the polls, oldest first, whose events may still be on their way.
	inFlight []emission
	// writerSeen is when the writer last reported. It stays zero if the writer is in another process.
	writerSeen time.Time
	written    datatypes.Micros
}

type emission struct {
	watermark datatypes.Micros
	bytes     int
}

// Written tells a run's source that the results are written up to a watermark, to the second.
func Written(link launcher.Link, watermark datatypes.Micros, now time.Time) {
	p := launcher.Local[pacer](link)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writerSeen, p.written = now, watermark
	// What was emitted at that very watermark counts as done too, or a table that stalls would stop the other.
	p.inFlight = slices.DeleteFunc(p.inFlight, func(e emission) bool { return e.watermark-watermark < datatypes.MicrosOf(time.Second) })
}

// WrittenSoFar returns the last watermark of [Written], or 0.
func WrittenSoFar(link launcher.Link) datatypes.Micros {
	p := launcher.Local[pacer](link)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.written
}

func (p *pacer) add(e emission) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.writerSeen.IsZero() && e.bytes > 0 && p.bytesInFlight() <= maxInFlight {
		p.inFlight = append(p.inFlight, e)
	}
}

// overBudget reports whether the source should wait. It does not for a writer that has fallen silent, and may have moved.
func (p *pacer) overBudget(now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bytesInFlight() > maxInFlight && now.Sub(p.writerSeen) < 3*Heartbeat
}

func (p *pacer) bytesInFlight() (bytes int) {
	for _, e := range p.inFlight {
		bytes += e.bytes
	}
	return bytes
}

// maxEmission is the bytes of events after which a poll reads no more.
const maxEmission = maxInFlight / 2
