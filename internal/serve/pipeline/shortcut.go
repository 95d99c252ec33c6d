package pipeline

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// Waking the loop takes longer than forwarding a message. So while the loop is at rest, the goroutine
// that has read a few messages may forward them itself, if that is all there is to do with them.

// openShortcuts also has the data of forwarded messages go back to the transport that it came from.
func (p *Player) openShortcuts() {
	if p.state != nil {
		return
	}
	for _, way := range []struct {
		from, to *side
		handle   func(time.Time, world.Message) error
	}{{&p.client, &p.host, p.fromPlayer}, {&p.host, &p.client, p.fromHost}} {
		if recycler, ok := way.from.conn.(adapters.Recycler); ok {
			way.to.shaper.Recycle = recycler.Recycle
		}
		// Only such a transport is sure to do little in Send and Flush.
		_, brief := way.to.conn.(adapters.Prompter)
		if prompter, ok := way.from.conn.(adapters.Prompter); ok && brief {
			prompter.Prompt(func() bool { return p.shortcut(way.from, way.to, way.handle) })
		}
	}
}

// shortcut reports whether it has left nothing for the loop to do.
func (p *Player) shortcut(from, to *side, handle func(time.Time, world.Message) error) (done bool) {
	if !p.working.TryLock() {
		return false
	}
	defer p.working.Unlock()
	if p.failure != nil || to.shaper.Rate() != 0 || to.shaper.Waiting() != 0 {
		return false
	}
	if Contain(p.options.Log, func() {
		var wake time.Time
		now := time.Now()
		if p.failure = p.receive(from, to, now, handle); p.failure == nil {
			wake, p.failure = to.pump(now)
		}
		wake = earliest(wake, p.weigh(now))
		p.publish()
		done = p.failure == nil && wake.IsZero() && from.ended == nil
	}) {
		p.failure = ErrPanic
	}
	return done
}
