package webrtc

import "time"

// SCTP's resend timeout follows the round trip between these bounds, and doubles each time that it runs out.
const (
	// resendFloor is above the time for which a receiver may hold back its acknowledgement.
	resendFloor   = 300 * time.Millisecond
	resendCeiling = 5 * time.Second
	// plainResendCeiling is for dialects, which cannot be nudged. It bounds the silence after an outage.
	plainResendCeiling = time.Second

	nudgeInterval = 50 * time.Millisecond
)

// nudger undoes the doubling, which would leave a connection silent long after an outage. While something waits
// and nothing is acknowledged, it sends padding. The first to arrive draws a SACK that shows what is missing.
type nudger struct {
	armed    bool
	finished uint64    // of the lane that waits
	since    time.Time // of the last change in that
}

func (c *conn) finished() (bytes [lanes]uint64) {
	for l := range lanes {
		bytes[l] = c.written[l] - min(c.written[l], uint64(c.buffered(l)))
	}
	return bytes
}

// waitingLane returns the lane that cannot go on without a SACK, if any.
func (c *conn) waitingLane() (l lane, waits bool) {
	if c.buffered(reliableLane) > 0 {
		return reliableLane, c.ended == nil
	}
	return unreliableLane, c.ended == nil && c.full(unreliableLane)
}

func (c *conn) armNudger() {
	if c.nudger.armed {
		return
	}
	if l, waits := c.waitingLane(); waits && c.codec.filler() != nil {
		c.nudger = nudger{armed: true, finished: c.finished()[l], since: time.Now()}
		time.AfterFunc(nudgeInterval, c.nudge)
	}
}

func (c *conn) nudge() {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := &c.nudger
	l, waits := c.waitingLane()
	if n.armed = waits; !waits {
		return
	}
	switch finished := c.finished()[l]; {
	case finished != n.finished:
		n.finished, n.since = finished, time.Now()
	case time.Since(n.since) >= c.prober.roundTrip+resendFloor && c.buffered(unreliableLane) < unreliableWindow+controlSlack:
		c.write(unreliableLane, c.codec.filler())
	}
	time.AfterFunc(nudgeInterval, c.nudge)
}
