package source

import (
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
)

// DoFn is all of a source but its ProcessElement, for the restriction R. Files and topics each embed it in a
// type of their own, since savepoints know a source by its package and its restriction's coder.
type DoFn[R any] struct{}

// CreateInitialRestriction is called by Beam.
func (DoFn[R]) CreateInitialRestriction([]byte) (none R) { return none }

// SplitRestriction is called by Beam.
func (DoFn[R]) SplitRestriction(_ []byte, r R) []R { return []R{r} }

// RestrictionSize is called by Beam.
func (DoFn[R]) RestrictionSize([]byte, R) float64 { return 1 }

// CreateTracker is called by Beam.
func (DoFn[R]) CreateTracker(r R) *Tracker[R] { return &Tracker[R]{restriction: r} }

// InitialWatermarkEstimatorState is called by Beam.
func (DoFn[R]) InitialWatermarkEstimatorState(beam.EventTime, R, []byte) int64 { return 0 }

// CreateWatermarkEstimator is called by Beam.
func (DoFn[R]) CreateWatermarkEstimator(millis int64) *sdf.ManualWatermarkEstimator {
	return &sdf.ManualWatermarkEstimator{State: time.UnixMilli(millis)}
}

// WatermarkEstimatorState is called by Beam.
func (DoFn[R]) WatermarkEstimatorState(e *sdf.ManualWatermarkEstimator) int64 {
	return e.State.UnixMilli()
}

// Tracker is the restriction tracker for one call of a source, whose restriction R is all that it
// remembers. It refuses every split until the call has ended, and then hands all of R to the next call.
type Tracker[R any] struct {
	mu          sync.Mutex
	restriction R
	ended, done bool
}

// Run makes the call: poll changes a copy of the restriction, which the next call then gets. The runner may
// read the old one meanwhile, so poll must copy a map or a slice in it before changing that.
func (t *Tracker[R]) Run(poll func(*R) (Next, error)) (sdf.ProcessContinuation, error) {
	restriction := t.current()
	next, err := poll(&restriction)
	if err != nil {
		return sdf.StopProcessing(), err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.restriction, t.ended, t.done = restriction, true, next == Stop
	if next == Stop {
		return sdf.StopProcessing(), nil
	}
	return sdf.ResumeProcessingIn(time.Duration(next)), nil
}

func (t *Tracker[R]) current() R {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.restriction
}

// TrySplit is part of [sdf.RTracker].
func (t *Tracker[R]) TrySplit(float64) (primary, residual any, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended || t.done {
		return t.restriction, nil, nil
	}
	t.done = true
	return nil, t.restriction, nil
}

// IsDone is part of [sdf.RTracker].
func (t *Tracker[R]) IsDone() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.done
}

// GetRestriction is part of [sdf.RTracker].
func (t *Tracker[R]) GetRestriction() any { return t.current() }

// TryClaim is part of [sdf.RTracker].
func (t *Tracker[R]) TryClaim(any) bool { return !t.IsDone() }

// GetError is part of [sdf.RTracker].
func (*Tracker[R]) GetError() error { return nil }

// GetProgress is part of [sdf.RTracker].
func (*Tracker[R]) GetProgress() (done, remaining float64) { return 0, 1 }

// IsBounded is part of [sdf.BoundableRTracker].
func (*Tracker[R]) IsBounded() bool { return false }
