package pipeline

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// Waking the loop takes longer than forwarding a message, and wakes a second thread too. So while
// the loop is at rest, the goroutine that has read some messages may do the loop's work itself.

// longestLentTurn keeps a slow turn from delaying the host's acknowledgements, which ENet would take for congestion.
const longestLentTurn = 3 * time.Millisecond

// openShortcuts also has the data of messages go back to the transport that it came from.
func (p *Player) openShortcuts() {
	fromClient, clientPrompts := p.client.conn.(adapters.Prompter)
	fromHost, hostPrompts := p.host.conn.(adapters.Prompter)
	// Only such a transport is sure to do little in Send and Flush.
	brief := clientPrompts && hostPrompts
	if brief {
		fromClient.Prompt(p.shortcut(p.forwardInput))
	}
	if lender, ok := p.host.conn.(adapters.Lender); brief && p.state == nil {
		fromHost.Prompt(p.shortcut(func(now time.Time) bool { return p.forward(now, &p.host, &p.client, p.fromHost) }))
	} else if ok {
		lender.Lend(p.shortcut(p.lentTurn))
	}
	if p.state == nil {
		p.client.shaper.Recycle, p.host.shaper.Recycle = recycler(p.host.conn), recycler(p.client.conn)
	} else {
		p.state.scene().recycle = recycler(p.host.conn)
	}
}

// recycler returns nil for a connection that is none.
func recycler(conn adapters.Conn) func([]byte) {
	if r, ok := conn.(adapters.Recycler); ok {
		return r.Recycle
	}
	return nil
}

// shortcut makes a step safe for any goroutine. Both report whether they have left nothing for the loop to do.
func (p *Player) shortcut(step func(now time.Time) bool) func() bool {
	return func() (done bool) {
		if !p.working.TryLock() {
			return false
		}
		defer p.working.Unlock()
		if p.failure == nil && Contain(p.options.Log, func() { done = step(time.Now()) }) {
			p.failure = ErrPanic
		}
		return done && p.failure == nil && p.client.ended == nil && p.host.ended == nil
	}
}

func (p *Player) lentTurn(now time.Time) bool {
	if p.turnTime > longestLentTurn {
		return false
	}
	awaited := p.client.conn.Ready()
	p.failure = p.timedTurn(now)
	return p.client.conn.Ready() == awaited // an envelope with messages left over has another
}

// forward passes messages on to a side that has no rate to keep.
func (p *Player) forward(now time.Time, from, to *side, handle func(time.Time, world.Message) error) bool {
	if to.shaper.Rate() != 0 || to.shaper.Waiting() != 0 {
		return false
	}
	var wake time.Time
	if p.failure = p.receive(from, to, now, handle); p.failure == nil {
		wake, p.failure = to.pump(now)
	}
	p.publishIfOld(now)
	return p.weigh(now).IsZero() && wake.IsZero()
}

// forwardInput leaves the way toward the player alone, unless something waits there or the input has changed what is to be sent.
func (p *Player) forwardInput(now time.Time) bool {
	if p.state == nil {
		return p.forward(now, &p.client, &p.host, p.fromPlayer)
	}
	table, shaper := p.state.scene().table, p.client.shaper
	revision := table.Revision()
	if !p.forward(now, &p.client, &p.host, p.fromPlayer) || p.clientWaits {
		return false
	}
	if probes := shaper.Link().Probes; probes.Sent > probes.Answered+probes.Lost {
		shaper.Observe(now) // only the newest answer's round trip is kept
	}
	return table.Revision() == revision
}
