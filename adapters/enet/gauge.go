package enet

import (
	"time"

	"snaprelay/adapters"
)

// overdueAfter is far beyond a round trip, and leaves room for a lost ping to be followed by others.
const overdueAfter = 2 * time.Second

// Reading implements adapters.Gauge.
func (c *conn) Reading() (adapters.Reading, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, headers := c.peer.Traffic(), uint64(c.headers())
	silence, unanswered := c.peer.Silence(c.now())
	return adapters.Reading{
		Sent: t.Bytes + t.Datagrams*headers, Received: t.HeardBytes + t.HeardDatagrams*headers,
		Silence: silence, Overdue: unanswered >= overdueAfter,
	}, true
}
