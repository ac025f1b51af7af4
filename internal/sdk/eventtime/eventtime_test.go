package eventtime

import (
	"math"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
)

func TestAfterLiesPastTheExactTime(t *testing.T) {
	for _, tc := range []struct {
		micros int64
		d      time.Duration
		want   mtime.Time
	}{
		{0, 0, 1},
		{-1, 0, 0},
		{999, time.Microsecond, 2},
		{1999, time.Second, 1002},
		{math.MaxInt64, math.MaxInt64, Horizon},
	} {
		if got := After(FromMicros(tc.micros), tc.d); got != tc.want {
			t.Errorf("After(%d µs, %v) = %d, want %d", tc.micros, tc.d, got, tc.want)
		}
	}
}

func TestHorizonSurvivesTheTimerAPI(t *testing.T) {
	if got := mtime.FromTime(Horizon.ToTime()); got != Horizon {
		t.Errorf("Horizon came back as %d, want %d", got, Horizon)
	}
}
