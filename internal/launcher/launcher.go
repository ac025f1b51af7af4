// Package launcher is the one way in which a DoFn meets the process that launched its graph, or another
// DoFn, outside the graph's own collections. It carries what a graph cannot: an error as a value, a
// callback, a cache. A DoFn that uses it holds a [Link], so the use shows in its fields.
package launcher

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"

	"example.com/jobstages/internal/sdk/fault"
	"example.com/jobstages/internal/store"
)

// Link names one run of a graph. The zero Link is that of a graph in a caller's own pipeline, which has no launcher.
type Link struct {
	Run string `json:",omitempty"`
	// ErrorFile, if set, is where a DoFn leaves its error for a launcher in another process.
	ErrorFile string `json:",omitempty"`
}

// New returns the link of a new run. Call [Link.Close] when the run has ended.
func New() Link { return Link{Run: rand.Text()} }

type localKey struct {
	run  string
	kind reflect.Type
}

// locals holds the values of [Local] for all runs in this process.
var locals sync.Map

// Local returns the run's one T in this process, which starts as T's zero value. Goroutines share it, so
// T guards its own fields. For the zero Link, each call returns a new T.
func Local[T any](l Link) *T {
	if l.Run == "" {
		return new(T)
	}
	key := localKey{l.Run, reflect.TypeFor[T]()}
	value, ok := locals.Load(key)
	if !ok {
		value, _ = locals.LoadOrStore(key, new(T))
	}
	return value.(*T)
}

// Close drops all that this process holds of the run.
func (l Link) Close() {
	for key := range locals.Range {
		if key.(localKey).run == l.Run {
			locals.Delete(key)
		}
	}
}

type failure struct{ atomic.Pointer[fault.Error] }

// Fail records a DoFn's error for [Link.Cause], and returns it. Runners turn an error into text, and wrap,
// cut or lose that. A cancellation is not recorded, as it follows from some other cause.
func (l Link) Fail(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	e := fault.Of(err)
	Local[failure](l).Store(e)
	if data, jsonErr := json.Marshal(e); l.ErrorFile != "" && jsonErr == nil {
		// If this fails, the launcher still has the runner's text.
		_ = store.Write(context.WithoutCancel(ctx), store.Output{Path: l.ErrorFile, Data: data})
	}
	return err
}

// Cause returns the error that a DoFn recorded last, or nil, and removes its file. A runner may have
// recovered from that error, so it explains a failure and does not prove one.
func (l Link) Cause(ctx context.Context) error {
	e := Local[failure](l).Load()
	if l.ErrorFile != "" {
		ctx = context.WithoutCancel(ctx)
		if data, err := store.ReadFile(ctx, l.ErrorFile); err == nil {
			var stored fault.Error
			if json.Unmarshal(data, &stored) == nil {
				e = &stored
				Local[failure](l).Store(e)
			}
			_ = store.Remove(ctx, l.ErrorFile) // It is hidden, and no other run has its name.
		}
	}
	if e == nil {
		return nil
	}
	return e
}
