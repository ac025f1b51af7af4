// Package ttlstate gives a Beam DoFn list state whose entries expire in event time.
//
// A Go DoFn cannot read the watermark, so the caller supplies the time. An element's timestamp
// serves where each key's elements arrive in order. Where they may not, only a timer's timestamp is
// sure to be behind all that is still to come.
package ttlstate

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/timers"

	"example.com/jobstages/internal/sdk/eventtime"
	"example.com/jobstages/internal/sdk/stateful"
)

// Entry is a value that knows its own time. It is stored with its type's Beam coder.
type Entry interface {
	EventTime() beam.EventTime
}

// List is a list for each key, from which an entry is dropped once it is more than TTL old.
// Make it an exported field of a DoFn. Its own fields are exported only so that Beam can send them
// to workers.
type List[T Entry] struct {
	// Key is the name of the state. Beam finds this field by reflection.
	Key    string
	TTL    time.Duration
	Family string
}

// NewList returns a list with the given state name. Its clean-up timers are tags in the given
// family, which must be a field of the same DoFn, and which the DoFn may use for tags of its own:
// Prism hangs on a DoFn with two families.
func NewList[T Entry](name string, ttl time.Duration, family timers.EventTime) List[T] {
	return List[T]{Key: name, TTL: ttl, Family: family.Family}
}

// Setup returns an error on the direct runner, which has no state. Call it from the DoFn's Setup:
// otherwise Beam panics there at the first element, before the DoFn is called.
func (l List[T]) Setup(ctx context.Context) error {
	return stateful.Check(ctx, "the ttlstate list "+strconv.Quote(l.Key))
}

// Read returns the entries that are alive at now, in the order in which they were added, and
// removes the others from the state. If none has expired, it returns the slice that Beam read,
// and writes nothing.
func (l List[T]) Read(sp state.Provider, now beam.EventTime) ([]T, error) {
	bag := l.bag()
	stored, _, err := bag.Read(sp)
	if err != nil {
		return nil, err
	}
	live := filter(stored, now-beam.EventTime(l.TTL.Milliseconds()))
	if len(live) == len(stored) {
		return stored, nil
	}
	if err := l.Clear(sp); err != nil {
		return nil, err
	}
	return live, l.write(sp, live)
}

// filter drops the entries before oldest in one pass. It works in place, which is safe because
// Beam makes a new slice for each read: entries before the first expired one are not even moved.
func filter[T Entry](entries []T, oldest beam.EventTime) []T {
	return slices.DeleteFunc(entries, func(e T) bool { return e.EventTime() < oldest })
}

// Add appends entries, and sets timers that remove them even if the key is never read again,
// at most one TTL after they expire. No timer is set before now, which must not be behind the
// timestamp of the element or timer in hand.
func (l List[T]) Add(sp state.Provider, tp timers.Provider, now beam.EventTime, entries ...T) error {
	// See Clear. Beam keeps what it has read for the rest of the call, so after a Read this is free.
	if _, _, err := sp.ReadBagState(l.Key); err != nil {
		return err
	}
	// Entries that expire in the same period share a timer. One timer for the whole list would be
	// put off by each Add, and never fire for a busy key.
	period := beam.EventTime(max(l.TTL.Milliseconds(), 1))
	for _, e := range entries {
		expiry := eventtime.After(min(e.EventTime(), eventtime.Horizon), l.TTL)
		n := (expiry + period - 1) / period
		at := max(min(n*period, eventtime.Horizon), now)
		timers.InEventTime(l.Family).Set(tp, at.ToTime(), timers.WithTag(l.tagPrefix()+strconv.FormatInt(int64(n), 10)))
	}
	return l.write(sp, entries)
}

// Clear removes all entries. Timers that were set still fire, and find nothing to do.
func (l List[T]) Clear(sp state.Provider) error {
	// In Beam 2.78, a Read after Bag.Clear in the same call returns the cleared entries again.
	// Clearing the bag as a value sends the runner the same request and is remembered rightly,
	// provided that the bag was read before it was first written.
	if _, _, err := sp.ReadBagState(l.Key); err != nil {
		return err
	}
	return sp.ClearValueState(state.Transaction{Key: l.Key, Type: state.TransactionTypeClear})
}

// OnTimer removes the expired entries if the timer is one of the list's, and reports whether it was.
// Call it from the DoFn's OnTimer, with that method's timestamp.
func (l List[T]) OnTimer(sp state.Provider, now beam.EventTime, timer timers.Context) (bool, error) {
	if !strings.HasPrefix(timer.Tag, l.tagPrefix()) {
		return false, nil
	}
	_, err := l.Read(sp, now)
	return true, err
}

func (l List[T]) write(sp state.Provider, entries []T) error {
	bag := l.bag()
	for _, e := range entries {
		if err := bag.Add(sp, e); err != nil {
			return err
		}
	}
	return nil
}

func (l List[T]) bag() state.Bag[T] { return state.MakeBagState[T](l.Key) }

func (l List[T]) tagPrefix() string { return l.Key + "@" }

// StateKey is for Beam, which finds a DoFn's state through state.PipelineState.
func (l List[T]) StateKey() string { return l.Key }

// KeyCoderType is for Beam.
func (List[T]) KeyCoderType() reflect.Type { return nil }

// CoderType is for Beam.
func (List[T]) CoderType() reflect.Type { return reflect.TypeFor[T]() }

// StateType is for Beam.
func (List[T]) StateType() state.TypeEnum { return state.TypeBag }
