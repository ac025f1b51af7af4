package oracle

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

// Random returns a shuffled trace of interleaved jobs, made to be hard at gap: many pauses lie within a
// microsecond or a millisecond of it, some events are at time 0 or 2^63−1, and some come twice.
func Random(seed uint64, gap int64) Trace {
	r := rand.New(rand.NewPCG(seed, 1))
	pauses := []int64{0, 0, 1, gap - 1, gap, gap, gap + 1, gap + 1, gap + 999, gap + 1000, gap / 2, 3 * gap}
	var t Trace
	for n := range 20 + r.Int64N(20) {
		job := n + 1 + r.Int64N(2)<<33
		now := []int64{0, 1 + r.Int64N(5*gap), 1 + r.Int64N(20*gap), math.MaxInt64 - r.Int64N(4*gap)}[r.IntN(4)]
		width := 1 + r.Int64N(12)
		for range r.IntN(40) {
			e := Event{Time: now, Job: job, Task: r.Int64N(width)}
			if r.IntN(4) == 0 {
				e.Type = 1 + r.IntN(8)
			}
			if t.Tasks = append(t.Tasks, e); r.IntN(10) == 0 {
				t.Tasks = append(t.Tasks, e)
			}
			now += min(pauses[r.IntN(len(pauses))], math.MaxInt64-now)
		}
		for range r.IntN(4) {
			types := []int{Finish, Finish, Finish, Fail, Kill, Lost, Submit, Schedule}
			times := []int64{now, now, r.Int64N(20 * gap), math.MaxInt64}
			t.Jobs = append(t.Jobs, Event{Time: times[r.IntN(len(times))], Job: job, Type: types[r.IntN(len(types))]})
		}
	}
	for _, events := range [][]Event{t.Tasks, t.Jobs} {
		r.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	}
	return t
}

// TaskCSV returns events as rows of the 2011 trace's task_events.
func TaskCSV(events []Event) []byte {
	var text []byte
	for _, e := range events {
		text = fmt.Appendf(text, "%d,,%d,%d,,%d,user,0,%s,0.0125,0.0159,9.537e-05,0\n", e.Time, e.Job, e.Task, e.Type, e.priority())
	}
	return text
}

// JobCSV returns events as rows of the 2011 trace's job_events.
func JobCSV(events []Event) []byte {
	var text []byte
	for _, e := range events {
		text = fmt.Appendf(text, "%d,,%d,%d,%s,%s,name,%s\n", e.Time, e.Job, e.Type, e.user(), e.class(), e.logical())
	}
	return text
}

// Write lays the trace out in dir as Google does, in the given number of gzipped parts for each table.
func (t Trace) Write(dir string, parts int) error {
	return errors.Join(
		writeParts(filepath.Join(dir, "task_events"), t.Tasks, parts, TaskCSV),
		writeParts(filepath.Join(dir, "job_events"), t.Jobs, parts, JobCSV))
}

func writeParts(dir string, events []Event, parts int, render func([]Event) []byte) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for n := range parts {
		var packed bytes.Buffer
		z := gzip.NewWriter(&packed)
		_, err := z.Write(render(events[n*len(events)/parts : (n+1)*len(events)/parts]))
		if err := errors.Join(err, z.Close()); err != nil {
			return err
		}
		name := fmt.Sprintf("part-%05d-of-%05d.csv.gz", n, parts)
		if err := os.WriteFile(filepath.Join(dir, name), packed.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Step is some events of a stream. None of these or of a later step lies before its Watermark.
type Step struct {
	Watermark int64
	Trace
}

// Stream leaves out the times that no watermark reaches, and cuts the rest into steps, each in no order.
func (t Trace) Stream(steps int) (kept Trace, stream []Step) {
	isFar := func(e Event) bool { return e.Time > 1e15 }
	kept = Trace{slices.DeleteFunc(slices.Clone(t.Tasks), isFar), slices.DeleteFunc(slices.Clone(t.Jobs), isFar)}
	var times []int64
	for _, e := range slices.Concat(kept.Tasks, kept.Jobs) {
		times = append(times, e.Time)
	}
	slices.Sort(times)
	for i := range steps {
		from, to := times[i*len(times)/steps], append(times, math.MaxInt64)[(i+1)*len(times)/steps]
		isOutside := func(e Event) bool { return e.Time < from || e.Time >= to }
		stream = append(stream, Step{from, Trace{slices.DeleteFunc(slices.Clone(kept.Tasks), isOutside), slices.DeleteFunc(slices.Clone(kept.Jobs), isOutside)}})
	}
	return kept, stream
}
