package datatypes

import (
	"math"
	"time"
)

// Micros is a time in a log, or a length of such time, in microseconds. A sum can overflow: use [Micros.Plus].
type Micros int64

// Google's traces give these times to events outside the period that they cover. For stages, and in
// any other log, they are ordinary times.
const (
	BeforeTrace Micros = 0
	AfterTrace  Micros = math.MaxInt64
)

// MicrosOf returns the whole microseconds in d.
func MicrosOf(d time.Duration) Micros {
	return Micros(d.Microseconds())
}

// InTrace reports whether a trace's time t is a measured time, and neither [BeforeTrace] nor [AfterTrace].
func (t Micros) InTrace() bool {
	return t != BeforeTrace && t != AfterTrace
}

// Plus returns t+d, or [AfterTrace] if that is less. The length d is not negative.
func (t Micros) Plus(d Micros) Micros {
	return min(t, AfterTrace-d) + d
}
