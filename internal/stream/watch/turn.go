package watch

import "sync"

// turn is the restriction tracker for one call of the source. It refuses every split until the
// call has ended, and then hands the whole ledger on to the next call.
type turn struct {
	mu          sync.Mutex
	ledger      ledger
	ended, done bool
}

// begin returns a ledger that the caller may change.
func (t *turn) begin() ledger {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ledger.clone()
}

func (t *turn) end(l ledger, last bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ledger, t.ended, t.done = l, true, last
}

func (t *turn) TrySplit(float64) (primary, residual any, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended || t.done {
		return t.ledger, nil, nil
	}
	t.done = true
	return nil, t.ledger, nil
}

func (t *turn) IsDone() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.done
}

func (t *turn) GetRestriction() any {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ledger
}

func (t *turn) TryClaim(any) bool { return !t.IsDone() }

func (*turn) GetError() error { return nil }

func (*turn) GetProgress() (done, remaining float64) { return 0, 1 }

func (*turn) IsBounded() bool { return false }
