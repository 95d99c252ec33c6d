package steam

import (
	"time"

	"snaprelay/adapters"
)

// negotiator is a conn whose inner connection is an adapters.Negotiator. It has no
// Unwrap, since whoever uses the inner connection must hold the lock.
type negotiator struct {
	*conn
	below adapters.Negotiator
}

// offered returns the connection with the abilities of the inner one.
func (c *conn) offered() adapters.Conn {
	below, negotiates := adapters.As[adapters.Negotiator](c.inner)
	switch streams := c.streamer != nil; {
	case negotiates && streams:
		return struct {
			negotiator
			adapters.Streamer
		}{negotiator{c, below}, streaming{c}}
	case negotiates:
		return negotiator{c, below}
	case streams:
		return streaming{c}
	}
	return c
}

func (n negotiator) Terms() adapters.Terms {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.below.Terms()
}

func (n negotiator) Declare(terms adapters.Terms) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.inner != nil {
		n.below.Declare(terms)
		n.readShape()
	}
}

func (n negotiator) Open() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.below.Open()
}

func (n negotiator) Distance() time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.below.Distance()
}

func (n negotiator) AddDistance(d time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.below.AddDistance(d)
}

// Slow implements adapters.Brake, as far as the inner connection does.
func (c *conn) Slow(on bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if brake, ok := adapters.As[adapters.Brake](c.inner); ok {
		brake.Slow(on)
	}
}

// OnMove passes on the changes of address of a carrier that outlives them.
func (c *conn) OnMove(allow func() error) {
	if m, ok := c.inner.(interface{ OnMove(func() error) }); ok {
		m.OnMove(allow)
	}
}
