package stages_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/teststream"

	"example.com/jobstages/datatypes"
	"example.com/jobstages/internal/runner/submit"
	"example.com/jobstages/internal/testenv"
	"example.com/jobstages/internal/testenv/streamtest"
	"example.com/jobstages/transforms/stages"
)

func init() {
	beam.RegisterDoFn(atMillisecond)
}

var onPrism = submit.Portable{Name: "stream", Experiments: []string{"prism_disable_sdf_split"}}

func TestByKeyAndFollowAgreeWithTheOracleOnAStream(t *testing.T) {
	submit.SetVerbose(false)
	for seed, gap := range []int64{600e6, 1500, 1, 86400e6, 600e6, 2000} {
		script, stream := streamtest.New(t, uint64(seed), gap, 12), teststream.NewConfig()
		watermark := int64(-1)
		for i, step := range script.Steps {
			if step.Watermark/1000 > watermark {
				watermark = step.Watermark / 1000
				testenv.Must(t, stream.AdvanceWatermark(watermark))
			}
			testenv.Must(t, stream.AddElements(watermark, int64(i)))
		}
		testenv.Must(t, stream.AdvanceWatermarkToInfinity())
		p, s := beam.NewPipelineWithRoot()
		script.Build(t, s, teststream.Create(s, stream), true)
		testenv.Must(t, onPrism.Run(t.Context(), p))
		if diff := script.SessionsDiff(false) + script.ResultsDiff(); diff != "" || script.Sessions() < 20 {
			t.Errorf("seed %d, with %d sessions (-want +got):\n%s", seed, script.Sessions(), diff)
		}
	}
}

func TestByKeyAgreesWithTheOracleOnABoundedInput(t *testing.T) {
	for seed := range 20 {
		script := streamtest.New(t, uint64(seed), []int64{600e6, 1500, 1}[seed%3], 3)
		p, s := beam.NewPipelineWithRoot()
		script.Build(t, s, beam.Reshuffle(s, beam.Create(s, int64(2), int64(0), int64(1))), false)
		if seed < 3 {
			testenv.Must(t, onPrism.Run(t.Context(), p))
		} else {
			testenv.Must(t, submit.Direct(t.Context(), p))
		}
		if diff := script.SessionsDiff(false); diff != "" {
			t.Errorf("seed %d (-want +got):\n%s", seed, diff)
		}
	}
}

func atMillisecond(at int64) (string, time.Time) { return "", time.UnixMilli(at) }

func TestALateElementCountsInOneSession(t *testing.T) {
	stream := teststream.NewConfig()
	add := func(times ...int64) {
		for _, at := range times {
			testenv.Must(t, stream.AddElements(at, at))
		}
	}
	add(-9000, -9000, 1000, 1500, 9000)
	testenv.Must(t, stream.AdvanceWatermark(8800))
	add(1200, 8500)
	testenv.Must(t, stream.AdvanceWatermarkToInfinity())
	p, s := beam.NewPipelineWithRoot()
	sessions, err := stages.ByKey(s, time.Second, atMillisecond, teststream.Create(s, stream))
	testenv.Must(t, err)
	session := func(first, last datatypes.Micros, count int64) stages.Session {
		return stages.Session{First: first * 1000, Last: last * 1000, Count: count}
	}
	passert.Equals(s, sessions, session(-9000, -9000, 2), session(1000, 1500, 2), session(1200, 1200, 1), session(8500, 9000, 2))
	testenv.Must(t, onPrism.Run(t.Context(), p))
}

func TestByKeyAndFollowRefuseAtConstruction(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	numbers, events := beam.Create(s, int64(1)), beam.Create(s, datatypes.Event{})
	inWindows := func(c beam.PCollection) beam.PCollection {
		return beam.WindowInto(s, window.NewFixedWindows(time.Hour), c)
	}
	second := func(_ beam.PCollection, err error) string { return fmt.Sprint(err) }
	for want, got := range map[string]string{
		"input must be in the global window":     second(stages.ByKey(s, time.Hour, atMillisecond, inWindows(numbers))),
		"input holds datatypes.Event, not int64": second(stages.ByKey(s, time.Hour, atMillisecond, events)),
		"less than 1µs":                          second(stages.ByKey(s, 0, atMillisecond, numbers)),
		"by its name":                            second(stages.ByKey(s, time.Hour, func(int64) (k string, at time.Time) { return k, at }, numbers)),
		"pass the function to beam.RegisterDoFn": second(stages.ByKey(s, time.Hour, unregistered, numbers)),
		"job events must be in the global":       second(stages.Follow(s, stages.Params{}, events, inWindows(events))),
		"task events holds int64":                second(stages.Follow(s, stages.Params{}, numbers, events)),
		"`Gap` -1s":                              second(stages.Follow(s, stages.Params{Gap: -time.Second}, events, events)),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}

func unregistered(at int64) (string, time.Time) { return atMillisecond(at) }
