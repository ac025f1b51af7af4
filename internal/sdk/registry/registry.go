// Package registry lets DoFns that run in the launcher's process reach what cannot be serialised into a
// graph: the run's context, its progress callback, and a place for its output. A DoFn holds only an
// ID, so runs in one process stay apart. In any other process the ID finds nothing.
package registry

import (
	"crypto/rand"
	"sync"
)

// Registry holds the open values of one kind. Its zero value is ready for use.
type Registry[T any] struct {
	mu   sync.Mutex
	open map[string]*T
}

// Open registers s under a fresh ID, until done is called.
func (r *Registry[T]) Open(s *T) (id string, done func()) {
	id = rand.Text()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open == nil {
		r.open = map[string]*T{}
	}
	r.open[id] = s
	return id, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, id)
	}
}

// Find returns the value with this ID, or nil if it is not open in this process.
func (r *Registry[T]) Find(id string) *T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.open[id]
}
