// Package streamtest checks stages.ByKey and stages.Follow against the oracle, on any runner whose workers are in
// this process.
package streamtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	gocmp "github.com/google/go-cmp/cmp"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/launcher"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/oracle"
	"example.com/jobstages/transforms/stages"
)

func init() {
	beam.RegisterDoFn(identify)
	beam.RegisterDoFn(&playFn{})
	beam.RegisterDoFn(&keepFn{})
}

// Script is a seeded stream, and what has come of it.
type Script struct {
	Link  launcher.Link
	Steps []oracle.Step

	trace oracle.Trace
	gap   int64

	mu       sync.Mutex
	sessions []stages.Session
	results  map[datatypes.JobID]int64
}

// New returns one whose gap is in microseconds.
func New(t *testing.T, seed uint64, gap int64, steps int) *Script {
	link := launcher.New()
	t.Cleanup(link.Close)
	s := launcher.Local[Script](link)
	s.Link, s.gap, s.results = link, gap, map[datatypes.JobID]int64{}
	s.trace, s.Steps = oracle.Random(seed, gap).Stream(steps)
	return s
}

// Build takes the numbers of the steps, a PCollection<int64> in which each has its step's watermark as its timestamp.
// The second of the transforms needs a runner with state.
func (s *Script) Build(t *testing.T, scope beam.Scope, steps beam.PCollection, withFollow bool) {
	gap := time.Duration(s.gap) * time.Microsecond
	submits, tasks, jobs := beam.ParDo3(scope, &playFn{s.Link}, steps)
	sessions, err := stages.ByKey(scope, gap, identify, submits)
	testenv.Must(t, err)
	beam.ParDo0(scope.Scope("sessions"), &keepFn{s.Link}, sessions)
	if withFollow {
		results, err := stages.Follow(scope, stages.Params{Gap: gap}, tasks, jobs)
		testenv.Must(t, err)
		beam.ParDo0(scope.Scope("results"), &keepFn{s.Link}, results)
	}
}

func identify(e datatypes.Event) (string, time.Time) {
	return fmt.Sprint(e.Job), time.UnixMicro(int64(e.Time))
}

type playFn struct{ Link launcher.Link }

func (fn *playFn) ProcessElement(number int64, submits, tasks, jobs func(beam.EventTime, datatypes.Event)) {
	emit := func(to func(beam.EventTime, datatypes.Event), e oracle.Event) {
		to(beam.EventTime(e.Time/1000), datatypes.Event{Time: datatypes.Micros(e.Time), Job: datatypes.JobID(e.Job), Task: e.Task, Type: datatypes.EventType(e.Type)})
	}
	step := launcher.Local[Script](fn.Link).Steps[number]
	for _, e := range step.Tasks {
		if emit(tasks, e); e.Type == oracle.Submit {
			emit(submits, e)
		}
	}
	for _, e := range step.Jobs {
		emit(jobs, e)
	}
}

type keepFn struct{ Link launcher.Link }

func (fn *keepFn) ProcessElement(element beam.T) {
	s := launcher.Local[Script](fn.Link)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e := element.(type) {
	case stages.Session:
		s.sessions = append(s.sessions, e)
	case datatypes.Result:
		s.results[e.Job] = max(s.results[e.Job], e.Submits)
	}
}

// SessionsDiff compares those that have come with the oracle's. A runner that has recovered may have repeated some.
func (s *Script) SessionsDiff(mayRepeat bool) string {
	var want []stages.Session
	for _, stage := range s.trace.Stages(s.gap) {
		want = append(want, stages.Session{Key: fmt.Sprint(stage.Job), First: datatypes.Micros(stage.Start), Last: datatypes.Micros(stage.End), Count: stage.Submits})
	}
	order := func(a, b stages.Session) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.First, b.First)) }
	s.mu.Lock()
	defer s.mu.Unlock()
	got := slices.SortedFunc(slices.Values(s.sessions), order)
	if mayRepeat {
		got = slices.Compact(got)
	}
	return gocmp.Diff(slices.SortedFunc(slices.Values(want), order), got)
}

// ResultsDiff compares each job's highest with the oracle's.
func (s *Script) ResultsDiff() string {
	want := map[datatypes.JobID]int64{}
	for _, stage := range s.trace.Stages(s.gap, oracle.Finish) {
		if stage.Largest {
			want[datatypes.JobID(stage.Job)] = stage.Submits
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return gocmp.Diff(want, maps.Clone(s.results))
}

// Sessions counts those that have come.
func (s *Script) Sessions() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sessions)
}
