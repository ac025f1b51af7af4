package source

import (
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
)

// Tracker is the restriction tracker for one call of a source, whose restriction R is all that it
// remembers. It refuses every split until the call has ended, and then hands all of R to the next call.
type Tracker[R any] struct {
	mu          sync.Mutex
	restriction R
	ended, done bool
}

// NewTracker returns a tracker for a call that has yet to begin.
func NewTracker[R any](restriction R) *Tracker[R] { return &Tracker[R]{restriction: restriction} }

// Begin returns the restriction. The runner may read it meanwhile, so copy a map or a slice in it
// before changing that.
func (t *Tracker[R]) Begin() R {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.restriction
}

// End takes the restriction for the next call, and returns what ProcessElement is to return.
func (t *Tracker[R]) End(restriction R, next Next) sdf.ProcessContinuation {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.restriction, t.ended, t.done = restriction, true, next == Stop
	switch next {
	case Stop:
		return sdf.StopProcessing()
	case ResumeSoon:
		return sdf.ResumeProcessingIn(soonPause)
	case ResumeIdle:
		return sdf.ResumeProcessingIn(idlePause)
	default:
		return sdf.ResumeProcessingIn(0)
	}
}

// These lie between two polls when there is nothing to read, and when that has been so for a while.
// Even an empty poll costs the runner milliseconds.
const soonPause, idlePause = 200 * time.Millisecond, 500 * time.Millisecond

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
func (t *Tracker[R]) GetRestriction() any { return t.Begin() }

// TryClaim is part of [sdf.RTracker].
func (t *Tracker[R]) TryClaim(any) bool { return !t.IsDone() }

// GetError is part of [sdf.RTracker].
func (*Tracker[R]) GetError() error { return nil }

// GetProgress is part of [sdf.RTracker].
func (*Tracker[R]) GetProgress() (done, remaining float64) { return 0, 1 }

// IsBounded is part of [sdf.BoundableRTracker].
func (*Tracker[R]) IsBounded() bool { return false }

// Watermarks gives the DoFn that embeds it two of the methods of a watermark estimator. The third,
// InitialWatermarkEstimatorState, names the DoFn's restriction, and should return 0.
type Watermarks struct{}

// CreateWatermarkEstimator is called by Beam.
func (Watermarks) CreateWatermarkEstimator(millis int64) *sdf.ManualWatermarkEstimator {
	return &sdf.ManualWatermarkEstimator{State: time.UnixMilli(millis)}
}

// WatermarkEstimatorState is called by Beam.
func (Watermarks) WatermarkEstimatorState(e *sdf.ManualWatermarkEstimator) int64 {
	return e.State.UnixMilli()
}
