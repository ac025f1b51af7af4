package dedup_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/teststream"

	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/transforms/dedup"
)

func init() {
	beam.RegisterDoFn(identifyReading)
	beam.RegisterDoFn(identifyWord)
	beam.RegisterDoFn(describeReading)
	beam.RegisterDoFn(stamped)
	beam.RegisterFunction(identifyStranger)
}

// reading has a field that is no part of its identity.
type reading struct {
	Sensor  string
	At      time.Time
	Attempt int
}

func identifyReading(r *reading) (string, time.Time) { return r.Sensor, r.At }

func describeReading(r *reading) string { return fmt.Sprint(r.Sensor, " ", r.At.UnixNano()) }

func identifyWord(word string) (string, time.Time) { return word, time.Unix(100, 0) }

func stamped(at beam.EventTime, word string) string { return fmt.Sprint(word, "@", at.Milliseconds()) }

type stranger struct{ Name string }

func identifyStranger(s stranger) (string, time.Time) { return s.Name, time.Time{} }

func must(t *testing.T) func(beam.PCollection, error) beam.PCollection {
	return func(col beam.PCollection, err error) beam.PCollection {
		t.Helper()
		testenv.Must(t, err)
		return col
	}
}

func TestOneOfEachIdentityComesOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var readings []*reading
	var want []string
	known := map[string]bool{}
	for attempt := range 3000 {
		// Times differ by a nanosecond, by a bucket or by their zone alone, on both sides of 1970.
		at := time.Unix(random.Int64N(8)*50-100, random.Int64N(2)).In(time.FixedZone("", random.IntN(2)*3600))
		r := &reading{Sensor: strings.Repeat("s", random.IntN(60)), At: at, Attempt: attempt}
		if readings = append(readings, r); !known[describeReading(r)] {
			known[describeReading(r)], want = true, append(want, describeReading(r))
		}
	}
	for _, runner := range []string{"direct", "prism"} {
		p, s := beam.NewPipelineWithRoot()
		check := func(col beam.PCollection) { passert.EqualsList(s, beam.ParDo(s, describeReading, col), want) }
		in := beam.CreateList(s, readings)
		once := must(t)(dedup.Distinct(s, identifyReading, in))
		if check(once); runner == "direct" {
			testenv.Must(t, submit.Direct(t.Context(), p))
			continue
		}
		check(must(t)(dedup.DistinctWithin(s, time.Hour, identifyReading, in)))
		// These have the last timestamp there is, where no timer can be set.
		check(must(t)(dedup.DistinctWithin(s, time.Hour, identifyReading, beam.Flatten(s, once, must(t)(dedup.Distinct(s, identifyReading, in))))))
		run(p)
	}
}

func TestAStreamKeepsTimestampsAndForgetsWhatIsOutOfRange(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	script := teststream.NewConfig()
	for _, err := range []error{
		script.AddElements(100_000, "a", "a"), script.AddElements(101_000, "b", "a"),
		script.AdvanceWatermark(159_000), script.AddElements(159_000, "a", "b"),
		script.AdvanceWatermark(200_000), script.AddElements(200_000, "a"),
		script.AdvanceWatermarkToInfinity(),
	} {
		testenv.Must(t, err)
	}
	once := must(t)(dedup.DistinctWithin(s, time.Minute, identifyWord, teststream.Create(s, script)))
	passert.Equals(s, beam.ParDo(s, stamped, once), "a@100000", "b@101000", "a@200000")
	run(p)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "panic") {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestWrongCallsFailAtConstruction(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	refused := func(want string) func(beam.PCollection, error) {
		return func(_ beam.PCollection, err error) { t.Helper(); wantError(t, err, want) }
	}
	words := beam.Create(s, "a")
	refused("holds string, not dedup_test.payment")(dedup.Distinct(s, identify, words))
	refused("holds KV<int,string>")(dedup.DistinctWithin(s, 0, identifyWord, beam.AddFixedKey(s, words)))
	refused("is not valid")(dedup.Distinct(s, identify, beam.PCollection{}))
	refused("is nil")(dedup.Distinct[string](s, nil, words))
	refused("top level")(dedup.Distinct(s, func(string) (string, time.Time) { return t.Name(), time.Time{} }, words))
	refused("RegisterDoFn")(dedup.Distinct(s, identifyStranger, beam.Create(s, stranger{})))
	refused("global window")(dedup.Distinct(s, identifyWord, beam.WindowInto(s, window.NewFixedWindows(time.Hour), words)))
	refused("negative")(dedup.DistinctWithin(s, -1, identifyWord, words))

	script := teststream.NewConfig()
	testenv.Must(t, script.AddElements(0, "a"))
	refused("use DistinctWithin")(dedup.Distinct(s, identifyWord, teststream.Create(s, script)))
}

func TestTheDirectRunnerIsRefusedWhereStateIsNeeded(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	must(t)(dedup.DistinctWithin(s, time.Hour, identifyWord, beam.Create(s, "a")))
	wantError(t, submit.Direct(t.Context(), p), "dedup.DistinctWithin needs state and timers")

	p, s = beam.NewPipelineWithRoot()
	_, _, err := dedup.Stream(s, dedup.Params{}, beam.ParDo(s, pack, beam.CreateList(s, uploads)))
	testenv.Must(t, err)
	wantError(t, submit.Direct(t.Context(), p), "dedup.Stream needs state and timers")
}
