package world

import "time"

// Cadence admits events at a steady rate. One may come a little early, so that
// events which already have that rate all pass despite their jitter.
type Cadence struct {
	next time.Duration
}

// Take reports whether an event at now is admitted.
func (c *Cadence) Take(now, interval time.Duration) bool {
	if now < c.next-interval/4 {
		return false
	}
	c.next = max(c.next, now-interval*3/4) + interval // a late one may be made up for
	return true
}

// Next returns when the next event is due.
func (c *Cadence) Next() time.Duration { return c.next }
