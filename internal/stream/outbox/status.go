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

// keptWarnings is the number of the latest warnings that the status holds.
const keptWarnings = 100

// Status is the content of the status file.
type Status struct {
	Updated time.Time `json:"updated"`
	// Finished is set once the final flush is written.
	Finished  bool             `json:"finished"`
	Watermark datatypes.Micros `json:"watermark_us"`
	Totals
	DedupBuckets int   `json:"dedup_buckets"`
	DedupBytes   int64 `json:"dedup_bytes"`
	// Lines and Results count the lines and the jobs in the folder, those of earlier runs too.
	Lines   int64 `json:"lines"`
	Results int   `json:"results"`
}

// Totals is the part of the status that checkpoints keep.
type Totals struct {
	// Run tells one submission of the job from the next.
	Run string `json:"run"`
	source.Progress
	// Written is the watermark up to which all results are in the folder, to the second.
	Written   datatypes.Micros `json:"written_us"`
	Repeats   int64            `json:"repeats"`
	Forgotten int64            `json:"forgotten_jobs"`
	// Warnings holds the latest of this run's WarningCount warnings.
	WarningCount int64     `json:"warning_count"`
	Warnings     []Warning `json:"warnings"`
}

// Warning is something that the operator should know.
type Warning struct {
	Number int64     `json:"number"`
	At     time.Time `json:"at"`
	Text   string    `json:"text"`
}

// writerState is what checkpoints keep of the writer.
type writerState struct {
	Totals Totals `json:"totals"`
	// Buckets holds the size of each dedup bucket that has not been cleared.
	Buckets map[string]int64 `json:"buckets"`
}

// add takes a note with the given timestamp, and reports whether that changed anything.
func (w *writerState) add(n note, at beam.EventTime, now time.Time) bool {
	totals := &w.Totals
	switch {
	case n.Source != nil:
		if n.Source.Progress.Serial > totals.Serial {
			totals.Progress = n.Source.Progress
		}
		for _, text := range n.Source.Warnings {
			totals.WarningCount++
			totals.Warnings = append(totals.Warnings, Warning{Number: totals.WarningCount, At: now, Text: text})
		}
		totals.Warnings = totals.Warnings[max(len(totals.Warnings)-keptWarnings, 0):]
	case n.Bucket != "":
		totals.Repeats += n.Repeats
		w.Buckets[n.Bucket] = n.Bytes
		if n.Bytes == 0 {
			delete(w.Buckets, n.Bucket)
		}
	// The final flush forgets every job, with timers that the watermark never really reached.
	case n.Forgotten && at.Milliseconds() <= int64(totals.Watermark()/1000):
		totals.Forgotten++
	default:
		return false
	}
	return true
}

func (w *writerState) status(r *results, now time.Time) Status {
	s := Status{Updated: now, Watermark: w.Totals.Watermark(), Totals: w.Totals, DedupBuckets: len(w.Buckets), Lines: r.lines, Results: len(r.largest)}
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
