package memory

import (
	"sync"
	"time"

	"snaprelay/adapters"
)

// path joins the two ends of a connection. It has no goroutine: one timer, and
// every call on either end, brings both up to date. So it makes no difference
// whether the timer or a caller runs first at the same instant.
type path struct {
	mu     sync.Mutex
	ends   [2]*conn
	timer  *time.Timer
	wakeAt time.Time
}

func newPath(l *Listener, hello adapters.Hello, index uint64) (dialing, listening *conn) {
	p := &path{}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	handshake := l.toListener.link.Load().Delay + l.toDialer.link.Load().Delay
	for side, d := range []*direction{&l.toListener, &l.toDialer} {
		p.ends[side] = &conn{
			path: p, listener: l, hello: hello,
			ready:    make(chan struct{}, 1),
			done:     make(chan struct{}),
			receiver: receiver{channels: make([]channel, hello.Channels)},
			sender: sender{
				wire:      wire{direction: d, model: NewModel(Link{}, l.seed, 2*index+uint64(side))},
				positions: make([]uint64, hello.Channels),
				roundTrip: newRoundTrip(handshake),
				lastAck:   now,
			},
		}
	}
	dialing, listening = p.ends[0], p.ends[1]
	dialing.remote, listening.remote = l.Addr(), nominalAddr(index)
	listening.sender.prober.enabled = l.probe
	p.wakeAt = now.Add(pingInterval)
	p.timer = time.AfterFunc(pingInterval, func() {
		p.lock()
		p.mu.Unlock()
	})
	return dialing, listening
}

// lock takes mu, catches up with the clock and returns its reading.
func (p *path) lock() time.Time {
	p.mu.Lock()
	now := time.Now()
	if !now.Before(p.wakeAt) {
		p.advance(now)
	}
	return now
}

// advance does all that is due, and sets the timer for what comes next.
func (p *path) advance(now time.Time) {
	p.deliver(now)
	for _, c := range p.ends {
		c.transmit(now)
	}
	p.deliver(now)

	var next time.Time
	for side, c := range p.ends {
		if c.ended != nil {
			continue
		}
		next = earlier(next, c.sender.dueAt())
		if inbound := p.ends[1-side].sender.wire.underWay; len(inbound) > 0 {
			next = earlier(next, inbound[0].arrival)
		}
		if outbound := c.sender.wire.underWay; len(outbound) > 0 {
			next = earlier(next, outbound[0].arrival)
		}
	}
	if next.IsZero() {
		p.timer.Stop()
	} else if !next.Equal(p.wakeAt) {
		p.timer.Reset(next.Sub(now))
	}
	p.wakeAt = next
}

// deliver hands over the datagrams that have arrived. On a link without delay
// the answers to them arrive too.
func (p *path) deliver(now time.Time) {
	for busy := true; busy; {
		busy = false
		for side, from := range p.ends {
			w, to := &from.sender.wire, p.ends[1-side]
			if !w.hasArrival(now) {
				continue
			}
			for w.hasArrival(now) {
				to.handle(pop(&w.underWay), now)
			}
			to.transmit(now)
			busy = true
		}
	}
}

// earlier treats a zero a as never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}
