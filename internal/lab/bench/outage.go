package bench

import (
	"time"

	"snaprelay/internal/lab/netem"
)

const (
	// outageStart is the time into the replay at which an outage begins.
	outageStart = 2500 * time.Millisecond
	// longestOutage leaves a second of the replay in which to recover.
	longestOutage = defaultReplay - outageStart - time.Second
	// freshWithin is how much older than the link's delay a record may be, and count as fresh.
	freshWithin = 100 * time.Millisecond
)

// outage cuts the link in both directions for a while, and times the recovery.
type outage struct {
	began, ended time.Time
}

// step is called at every tick of the run.
func (o *outage) step(c Case, p *path, elapsed time.Duration, now time.Time) {
	switch {
	case c.Outage == 0:
	case o.began.IsZero() && elapsed >= outageStart:
		o.began = now
		p.setLink(netem.Link{Loss: 1}, netem.Link{Loss: 1})
	case !o.began.IsZero() && o.ended.IsZero() && now.Sub(o.began) >= c.Outage:
		o.ended = now
		p.setLink(c.Link.Up, c.Link.Down)
	}
}

// recovery finds the first fresh own record that the host made during or after the outage.
func (o *outage) recovery(link Link, arrivals []arrival) (first arrival, found bool) {
	for _, a := range arrivals {
		if !o.ended.IsZero() && !a.at.Before(o.ended) && a.made.After(o.began) && a.age() <= link.Down.Delay+freshWithin {
			return a, true
		}
	}
	return arrival{}, false
}
