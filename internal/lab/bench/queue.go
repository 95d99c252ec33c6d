package bench

import (
	"context"
	"slices"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// queueWatch is a listener that notes the transport's queue time behind each batch that its connections send.
type queueWatch struct {
	adapters.Listener

	mu      sync.Mutex
	samples []queueSample
}

type queueSample struct {
	at   time.Time
	wait time.Duration
}

func (w *queueWatch) Accept(ctx context.Context) (adapters.Conn, error) {
	conn, err := w.Listener.Accept(ctx)
	if err != nil {
		return nil, err
	}
	return &watchedConn{Conn: conn, watch: w}, nil
}

// between returns the queue times of a span, sorted.
func (w *queueWatch) between(from, to time.Time) (waits []time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.samples {
		if !s.at.Before(from) && !s.at.After(to) {
			waits = append(waits, s.wait)
		}
	}
	slices.Sort(waits)
	return waits
}

type watchedConn struct {
	adapters.Conn
	watch   *queueWatch
	batched bool
}

// Unwrap lets the relay find a held handshake, and answer it.
func (c *watchedConn) Unwrap() adapters.Conn { return c.Conn }

func (c *watchedConn) Send(m world.Message) error {
	c.batched = true
	return c.Conn.Send(m)
}

func (c *watchedConn) Flush() {
	c.Conn.Flush()
	if !c.batched {
		return
	}
	c.batched = false
	sample := queueSample{time.Now(), c.Stats().QueueTime}
	c.watch.mu.Lock()
	defer c.watch.mu.Unlock()
	c.watch.samples = append(c.watch.samples, sample)
}
