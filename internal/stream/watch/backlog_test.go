package watch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/stream/source"
	"example.com/jobstages/transforms/dedup"
)

// upTo returns the times from first to last, ten seconds apart.
func upTo(first, last int64) (seconds []int64) {
	for s := first; s <= last; s += 10 {
		seconds = append(seconds, s)
	}
	return seconds
}

// drain polls until nothing waits, and returns the times of the events since the last check, in order.
func (b *bench) drain() (seconds []int64) {
	b.t.Helper()
	b.poll(0)
	for next := source.ResumeNow; next == source.ResumeNow; {
		next = b.poll(time.Second)
	}
	for _, e := range b.events {
		var s int64
		_, err := fmt.Sscanf(e, "%d@", &s)
		b.must(err)
		seconds = append(seconds, s)
	}
	b.events = nil
	slices.Sort(seconds)
	return seconds
}

func TestABacklogCountsWholeInAnyOrder(t *testing.T) {
	want := upTo(10, 300_000)
	for _, tail := range []bool{false, true} {
		for name, reorder := range map[string]func([]int64){
			"newest first": slices.Reverse[[]int64],
			"shuffled": func(s []int64) {
				rand.New(rand.NewPCG(1, 2)).Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
			},
			"oldest last": func(s []int64) { s[0], s[len(s)-1] = s[len(s)-1], s[0] },
		} {
			b, all := newLog(t, ".", tail), slices.Clone(want)
			reorder(all)
			b.put("a", submits(all[:10_000]...))
			b.put("b.gz", zipped(submits(all[10_000:20_000]...)))
			b.put("c", submits(all[20_000:]...))
			if got := b.drain(); !slices.Equal(got, want) || b.checkpoint.State.Progress.Late > 0 {
				t.Errorf("%s, tail %v: %d of %d rows counted, with the warnings %q", name, tail, len(got), len(want), b.warnings)
			}
		}
	}
}

func TestALargeFileIsHandedOverInTimeOrderThroughRestarts(t *testing.T) {
	// Long values make few rows fill several parts.
	const jobs, hours = 300, 100
	var text strings.Builder
	text.WriteString(header)
	for job := range jobs {
		for hour := range int64(hours) {
			fmt.Fprintf(&text, "%d,%d,0,0,%0800d\n", (hour+1)*3600e6, job, 0)
		}
	}
	for _, tail := range []bool{false, true} {
		b := newLog(t, "log", tail)
		b.params.Spec.Year, b.params.Spec.By = datatypes.Trace2011, []string{"note"}
		b.put("log", text.String())
		seen, parts, repeats := map[[2]int64]bool{}, 0, 0
		for progress := &b.checkpoint.State.Progress; progress.Tasks.Files == 0; {
			before := len(seen)
			b.clock = b.clock.Add(time.Second)
			poll := source.Poll{Params: b.params, State: &b.checkpoint.State, Now: func() time.Time { return b.clock }, Update: func(beam.EventTime, source.Update) {}}
			poll.Emit = func(at beam.EventTime, _ string, batch dedup.Batch) {
				for e := range batch.All() {
					if seen[[2]int64{e.Micros, e.Key}] {
						repeats++
					} else if e.Micros/1000 < at.Milliseconds() {
						t.Fatalf("an event at %d µs came behind the watermark %d ms", e.Micros, at)
					}
					seen[[2]int64{e.Micros, e.Key}] = true
				}
			}
			_, err := b.feeds.Poll(t.Context(), poll, &b.checkpoint.Read)
			b.must(err)
			if len(seen) > before {
				if parts++; parts == 1 {
					b.restore("second")
				}
			}
		}
		got := b.checkpoint.State.Progress
		if len(seen) != jobs*hours || parts < 3 || repeats > jobs || got.Late > 0 || got.Tasks.Rows != jobs*hours || got.Watermark() < (hours-8)*3600e6 {
			t.Errorf("tail %v: %d events and %d repeats in %d parts; %+v", tail, len(seen), repeats, parts, got)
		}
	}
}

func TestAFileThatIsStillBeingCopiedHoldsTheWatermark(t *testing.T) {
	b := newLog(t, ".", false)
	b.put("later", submits(upTo(510, 1000)...))
	for _, s := range upTo(10, 500) {
		b.add("earlier", submits(s))
		b.poll(100 * time.Millisecond)
	}
	if got := b.drain(); !slices.Equal(got, upTo(10, 1000)) {
		t.Errorf("%d rows counted, with the warnings %q", len(got), b.warnings)
	}
}
