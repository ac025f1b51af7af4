package source

import (
	"slices"
	"sync"
	"time"

	"example.com/jobstages/datatypes"
)

// mostInFlight bounds the packed events that are emitted and not yet worked through.
const mostInFlight = 16 << 20

// pacer stands in for the back pressure that Prism lacks: left alone, a source would move a whole backlog
// into Prism's memory. It works where the source and the writer share a process, as they do there.
type pacer struct {
	mu sync.Mutex
	// inFlight holds the turns, oldest first, whose events may still be on their way.
	inFlight []emission
	heardAt  time.Time
}

type emission struct {
	watermark datatypes.Micros
	bytes     int
}

// pacers holds the *pacer of each run whose writer is in this process.
var pacers sync.Map

// Written tells a run's source that the results are written up to a watermark, to the second.
func Written(run string, watermark datatypes.Micros, now time.Time) {
	found, _ := pacers.LoadOrStore(run, &pacer{})
	p := found.(*pacer)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heardAt = now
	// What was emitted at that very watermark counts as done too, or a table that stalls would stop the other.
	p.inFlight = slices.DeleteFunc(p.inFlight, func(e emission) bool { return e.watermark-watermark < datatypes.MicrosOf(time.Second) })
}

// Forget drops what this process holds of a run that has ended.
func Forget(run string) { pacers.Delete(run) }

func emitted(run string, e emission) {
	if found, ok := pacers.Load(run); ok {
		p := found.(*pacer)
		p.mu.Lock()
		defer p.mu.Unlock()
		if e.bytes > 0 && p.bytesInFlight() <= mostInFlight {
			p.inFlight = append(p.inFlight, e)
		}
	}
}

// crowded reports whether the source should wait. It does not for a writer that has fallen silent, and may have moved.
func crowded(run string, now time.Time) bool {
	found, ok := pacers.Load(run)
	if !ok {
		return false
	}
	p := found.(*pacer)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bytesInFlight() > mostInFlight && now.Sub(p.heardAt) < 3*Heartbeat
}

func (p *pacer) bytesInFlight() (bytes int) {
	for _, e := range p.inFlight {
		bytes += e.bytes
	}
	return bytes
}
