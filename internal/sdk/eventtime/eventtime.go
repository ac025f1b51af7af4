// Package eventtime turns exact times into timestamps that are safe to give to Beam's timers.
package eventtime

import (
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
)

// Horizon is the time of a timer that waits for the end of the input. Prism panics at shutdown on
// a timer near the end of the global window, so it lies 30 days before that.
const Horizon = mtime.EndOfGlobalWindowTime - 30*24*60*60*1000

// FromMicros returns the millisecond that holds the given microsecond, or Horizon if that is earlier.
func FromMicros(micros int64) mtime.Time {
	return min(mtime.FromTime(time.UnixMicro(micros)), Horizon)
}

// After returns a timestamp that lies more than d after every microsecond of the millisecond t,
// or Horizon if that is earlier.
func After(t mtime.Time, d time.Duration) mtime.Time {
	millis := d.Milliseconds()
	if d%time.Millisecond > 0 {
		millis++
	}
	return min(t+mtime.Time(millis)+1, Horizon)
}
