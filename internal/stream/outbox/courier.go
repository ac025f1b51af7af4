package outbox

import (
	"sync"
	"time"
)

// failurePause is the least time between a courier's failure and its next try.
const failurePause = time.Second

// courier passes the newest status on in the background, so that no row waits for that. A try that fails
// is made again with the next status, which comes within a heartbeat.
type courier struct {
	send func(Status) error
	// pace is the least time between two tries.
	pace time.Duration

	// sending is held for the whole of a try, and guards notBefore.
	sending   sync.Mutex
	notBefore time.Time

	mu     sync.Mutex
	next   *Status
	err    error
	closed bool
}

// post has the status sent, unless a newer one overtakes it.
func (c *courier) post(s Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	if c.next == nil {
		go c.flush()
	}
	c.next = &s
}

// flush returns once all that was posted has been tried.
func (c *courier) flush() {
	c.sending.Lock()
	defer c.sending.Unlock()
	time.Sleep(time.Until(c.notBefore))
	c.mu.Lock()
	s := c.next
	c.next = nil
	c.mu.Unlock()
	if s == nil {
		return
	}

	err := c.send(*s)
	c.notBefore = time.Now().Add(c.pace)
	if err != nil {
		c.notBefore = c.notBefore.Add(failurePause)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = err
}

// lastError returns that of the last try.
func (c *courier) lastError() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// close tries the status that waits, and no later one.
func (c *courier) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.flush()
}
