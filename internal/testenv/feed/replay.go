package feed

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/jobstages/internal/stream/outbox"
	"example.com/jobstages/internal/testenv"
)

// Replay feeds the real trace to a job that follows In and writes to Out. The job must have a
// --stop_when_idle of a few seconds, which Replay holds off until it is done.
type Replay struct {
	In, Out string
	// Order lists the parts as they arrive.
	Order []int
	// Repeats adds copies of some parts under new names, and a file that overlaps two parts.
	Repeats bool
	// Ended reports whether the job has ended, so that a failure need not be waited out.
	Ended func() bool
}

// Orders of parts 0 to 13.
var (
	InOrder     = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}
	FifthIsLate = []int{0, 1, 2, 3, 4, 6, 7, 8, 9, 5, 10, 11, 12, 13}
)

// earlyLines is the number of jobs that are due one gap before the end of part 1.
const earlyLines = 1218

// Run delivers each file once the one before has been read. It holds part 2 back until the first two
// have given results.
func (r Replay) Run(t testing.TB) {
	t.Helper()
	for _, part := range r.Order {
		if part == 2 {
			r.await(t, "results of parts 0 and 1", func(s outbox.Status) bool { return s.Written == s.Watermark })
			if got := len(Lines(t, r.Out)); got != earlyLines {
				t.Errorf("parts 0 and 1 gave %d lines, want %d", got, earlyLines)
			}
		}
		r.deliver(t, fmt.Sprintf("part-%05d.csv.gz", part), func(table string) string { return Part(t, table, part) })
		switch {
		case !r.Repeats:
		case part == 3:
			r.deliver(t, "overlap.csv", func(table string) string { return Overlap(t, table, 3) })
		case part%4 == 0:
			r.deliver(t, fmt.Sprintf("again-%d.gz", part), func(table string) string { return Part(t, table, part/2) })
		}
	}
}

func (r Replay) deliver(t testing.TB, name string, content func(table string) string) {
	t.Helper()
	before, _ := outbox.Folder(r.Out).Status(t.Context()) // There is none at first.
	for _, table := range Tables {
		Deliver(t, r.In, table, name, content(table))
	}
	r.await(t, name, func(s outbox.Status) bool { return s.Tasks.Rows > before.Tasks.Rows && s.Jobs.Rows > before.Jobs.Rows })
}

func (r Replay) await(t testing.TB, what string, done func(outbox.Status) bool) {
	t.Helper()
	Await(t, what, func() bool {
		if r.Ended() {
			t.Fatalf("the job ended before %s", what)
		}
		// An input that keeps changing is not idle.
		Deliver(t, r.In, Tables[0], "empty.csv", "")
		s, err := outbox.Folder(r.Out).Status(t.Context())
		return err == nil && done(s)
	})
}

// Check compares the output of the finished job with the known answer.
func (r Replay) Check(t testing.TB) {
	t.Helper()
	want := testenv.ReadFile(t, testenv.Shared(t, "expected/parts-0-13.txt"))
	if got := Largest(t, Lines(t, r.Out)); got != want {
		t.Errorf("the largest counts (-want +got):\n%.2000s", cmp.Diff(strings.Fields(want), strings.Fields(got)))
	}
	s, err := outbox.Folder(r.Out).Status(t.Context())
	testenv.Must(t, err)
	if !s.Finished || s.Late != 0 || s.Forgotten != 0 || (s.Repeats > 0) != r.Repeats || s.DedupBuckets != 0 {
		t.Errorf("the last status: %+v", s)
	}
}
