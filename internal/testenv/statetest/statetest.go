// Package statetest lets a test call a stateful DoFn directly, and count what it asks of the runner.
package statetest

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/mtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"
)

// Calls counts the requests made of a Key.
type Calls struct{ Reads, Writes, Clears int }

// Key is the value state, bag state and timers of one key. Other kinds of state panic.
type Key struct {
	state.Provider

	Calls  Calls
	State  map[string][]any      // by state name
	Timers map[string]mtime.Time // by tag
}

// NewKey returns a key with no state.
func NewKey() *Key {
	return &Key{State: map[string][]any{}, Timers: map[string]mtime.Time{}}
}

// TakeCalls returns the requests made since it was last called.
func (k *Key) TakeCalls() Calls {
	calls := k.Calls
	k.Calls = Calls{}
	return calls
}

// Advance fires the timers that are due at the watermark, earliest first.
func (k *Key) Advance(watermark mtime.Time, fire func(at mtime.Time, timer timers.Context)) {
	for {
		next, due, found := "", watermark, false
		for tag, at := range k.Timers {
			if at < due || at == due && (!found || tag < next) {
				next, due, found = tag, at, true
			}
		}
		if !found {
			return
		}
		delete(k.Timers, next)
		fire(due, timers.Context{Tag: next})
	}
}

// Set implements timers.Provider.
func (k *Key) Set(t timers.TimerMap) {
	if t.Clear {
		delete(k.Timers, t.Tag)
		return
	}
	k.Timers[t.Tag] = t.FireTimestamp
}

// ReadBagState implements state.Provider.
func (k *Key) ReadBagState(name string) ([]any, []state.Transaction, error) {
	k.Calls.Reads++
	return k.State[name], nil, nil
}

// WriteBagState implements state.Provider.
func (k *Key) WriteBagState(t state.Transaction) error {
	k.Calls.Writes++
	k.State[t.Key] = append(k.State[t.Key], t.Val)
	return nil
}

// ClearBagState implements state.Provider.
func (k *Key) ClearBagState(t state.Transaction) error {
	k.Calls.Clears++
	delete(k.State, t.Key)
	return nil
}

// ReadValueState implements state.Provider.
func (k *Key) ReadValueState(name string) (any, []state.Transaction, error) {
	k.Calls.Reads++
	if values := k.State[name]; len(values) > 0 {
		return values[0], nil, nil
	}
	return nil, nil, nil
}

// WriteValueState implements state.Provider.
func (k *Key) WriteValueState(t state.Transaction) error {
	delete(k.State, t.Key)
	return k.WriteBagState(t)
}

// ClearValueState implements state.Provider.
func (k *Key) ClearValueState(t state.Transaction) error {
	return k.ClearBagState(t)
}
