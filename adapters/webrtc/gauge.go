package webrtc

import (
	"time"

	"snaprelay/adapters"
)

// overdueAfter is how long a keepalive may go unanswered.
const overdueAfter = 2 * time.Second

// Reading implements adapters.Gauge.
func (c *conn) Reading() (adapters.Reading, bool) {
	silence, asksAfter := c.share.route.silence(time.Now()), c.options.keepalive()
	if c.pipe != nil {
		asksAfter = min(longestQuiet, c.options.Timeout/checksPerTimeout)
	}
	return adapters.Reading{Sent: c.share.wire.Load(), Received: c.share.heard.Load(), Silence: silence, Overdue: silence >= asksAfter+overdueAfter}, true
}

// dialectConn gives a dialect's connection the gauge of the one under it.
type dialectConn struct {
	adapters.Conn
	inner *conn
}

func (d dialectConn) Reading() (adapters.Reading, bool) { return d.inner.Reading() }
func (d dialectConn) Unwrap() adapters.Conn             { return d.Conn }
