package history

import (
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/jobs/fold"
	"example.com/jobstages/internal/sdk/coders"
)

// These types are most of a cluster's shuffle, so their coders are written out.
func init() {
	beam.RegisterCoder(reflect.TypeFor[fold.Runs](), encodeRuns, decodeRuns)
	beam.RegisterCoder(reflect.TypeFor[Bundle](), encodeBundle, decodeBundle)
	beam.RegisterCoder(reflect.TypeFor[Counts](), encodeCounts, decodeCounts)
	beam.RegisterCoder(reflect.TypeFor[Job](), encodeJob, decodeJob)
	coders.RegisterJSON[Sweep]()
}

func encodeRuns(r fold.Runs) []byte {
	var b coders.Ints
	putRuns(&b, r)
	return b.Data
}

func decodeRuns(data []byte) (fold.Runs, error) {
	b := coders.Ints{Data: data}
	r := nextRuns(&b)
	return r, b.Err()
}

func encodeJob(j Job) []byte {
	var b coders.Ints
	putJob(&b, j)
	return b.Data
}

func decodeJob(data []byte) (Job, error) {
	b := coders.Ints{Data: data}
	j := nextJob(&b)
	return j, b.Err()
}

func encodeBundle(bundle Bundle) []byte {
	var b coders.Ints
	for _, j := range bundle.Jobs {
		putJob(&b, j)
	}
	return b.Data
}

func decodeBundle(data []byte) (bundle Bundle, err error) {
	b := coders.Ints{Data: data}
	for len(b.Data) > 0 {
		bundle.Jobs = append(bundle.Jobs, nextJob(&b))
	}
	return bundle, b.Err()
}

func encodeCounts(c Counts) []byte {
	var b coders.Ints
	for _, r := range c.Results {
		b.Put(int64(r.Job), r.Submits)
	}
	return b.Data
}

func decodeCounts(data []byte) (c Counts, err error) {
	b := coders.Ints{Data: data}
	for len(b.Data) > 0 {
		c.Results = append(c.Results, datatypes.Result{Job: datatypes.JobID(b.Next()), Submits: b.Next()})
	}
	return c, b.Err()
}

func putJob(b *coders.Ints, j Job) {
	b.Put(int64(j.ID))
	putRuns(b, j.Runs)
	b.Put(int64(len(j.Marks)))
	for _, m := range j.Marks {
		b.Put(int64(m.Time), int64(m.Type))
	}
}

func nextJob(b *coders.Ints) Job {
	j := Job{ID: datatypes.JobID(b.Next()), Runs: nextRuns(b)}
	for range b.Len() {
		j.Marks = append(j.Marks, Mark{Time: datatypes.Micros(b.Next()), Type: datatypes.EventType(b.Next())})
	}
	return j
}

// putRuns writes each time as its distance from the one before.
func putRuns(b *coders.Ints, r fold.Runs) {
	var previous datatypes.Micros
	b.Put(int64(len(r.Spans)))
	for _, s := range r.Spans {
		b.Put(int64(s.First-previous), int64(s.Last-s.First), s.Count)
		previous = s.Last
	}
	b.Put(int64(len(r.Tasks)))
	for _, t := range r.Tasks {
		b.Put(int64(t.At-previous), t.Low, t.High-t.Low)
		previous = t.At
	}
}

func nextRuns(b *coders.Ints) (r fold.Runs) {
	var previous datatypes.Micros
	for range b.Len() {
		first := previous + datatypes.Micros(b.Next())
		previous = first + datatypes.Micros(b.Next())
		r.Spans = append(r.Spans, datatypes.Span{First: first, Last: previous, Count: b.Next()})
	}
	for range b.Len() {
		previous += datatypes.Micros(b.Next())
		low := b.Next()
		r.Tasks = append(r.Tasks, fold.TaskRange{At: previous, Low: low, High: low + b.Next()})
	}
	return r
}
