package outbox

import (
	"reflect"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/sdk/wire"
	"example.com/jobstages/internal/stream/source"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[writerState](), encodeState, decodeState)
}

const second datatypes.Micros = 1e6

// writerState is what checkpoints keep of the writer.
type writerState struct {
	Totals Totals `json:"totals"`
	// Buckets holds the size of each dedup bucket that has not been cleared.
	Buckets map[string]int64 `json:"buckets"`
	// Seen stands in for them where the source drops the repeats.
	Seen source.Seen `json:"seen,omitzero"`
}

// add takes a note with the given timestamp, and reports whether that changed anything.
func (w *writerState) add(n note, at beam.EventTime, now time.Time) bool {
	totals := &w.Totals
	switch {
	case n.Source != nil:
		if n.Source.Progress.Serial > totals.Serial {
			totals.Progress = n.Source.Progress
			if seen := n.Source.Seen; seen != nil {
				w.Seen, totals.Repeats = *seen, seen.Repeats
			}
		}
		totals.warn(now, n.Source.Warnings...)
	case n.Bucket != "":
		totals.Repeats += n.Repeats
		w.Buckets[n.Bucket] = n.Bytes
		if n.Bytes == 0 {
			delete(w.Buckets, n.Bucket)
		}
	// The final flush forgets every job, with timers that the watermark never really reached.
	case n.Forgotten && at.Milliseconds() <= int64(totals.Watermark()/1000):
		totals.Forgotten += max(n.Jobs, 1)
	default:
		return false
	}
	return true
}

func (w *writerState) status(now time.Time) Status {
	s := Status{Updated: now, State: Running, Watermark: w.Totals.Watermark(), Totals: w.Totals, DedupBytes: w.Seen.Bytes}
	s.DedupBuckets = len(w.Buckets) + w.Seen.Buckets
	if s.Watermark-s.Written < second {
		s.Written = s.Watermark
	}
	for _, bytes := range w.Buckets {
		s.DedupBytes += bytes
	}
	return s
}

var stateFormat = wire.Format{Name: "status", Version: 1}

func encodeState(w writerState) ([]byte, error) { return wire.EncodeJSON(stateFormat, w) }

func decodeState(data []byte) (writerState, error) {
	return wire.DecodeJSON[writerState](stateFormat, data)
}
