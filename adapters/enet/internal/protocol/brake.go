package protocol

import (
	"cmp"
	"time"

	"snaprelay/adapters/enet/internal/buffer"
	"snaprelay/adapters/enet/internal/wire"
)

const (
	// longestHold is well short of the 5 s after which a stock peer may give up on a command.
	longestHold = 2 * time.Second
	// mostHeldAcks is more than a window holds of any but the smallest messages, and heldAckCost the memory of each.
	mostHeldAcks, heldAckCost = 1 << 15, 64
	// mostStale bounds the sequenced messages that wait for reliable ones which the brake keeps at the other end.
	mostStale = 64 << 10
)

// brake slows the other end by holding back acknowledgements, so that its window stays full. Pings are still answered.
//
// Each is sent after longestHold at the latest, which lets one window through in that time. If that is still too much,
// the window is halved, by declaring a lower incoming bandwidth. That comes second because a stock peer also drops
// unreliable messages in a second in which it has queued more than that bandwidth.
type brake struct {
	on     bool
	held   queue[heldAck]
	owed   map[ackName]struct{} // of those, so that a resend is not acknowledged twice
	window uint32               // zero while it is not narrowed

	// Since the window was last reviewed:
	reviewAt time.Duration
	longest  time.Duration
}

type heldAck struct {
	ack
	since time.Duration
}

type ackName struct {
	channel uint8
	number  uint16
}

// Slow starts or stops holding back the other end's reliable messages.
func (p *Peer) Slow(on bool) { p.brake.on = on }

func (b *brake) engaged() bool { return b.on || b.window != 0 }

// holdBack takes over the acknowledgement that was owed last.
func (p *Peer) holdBack(now time.Duration) {
	b, last := &p.brake, len(p.acks)-1
	a := p.acks[last]
	p.acks = p.acks[:last]
	if b.owed == nil {
		b.owed = map[ackName]struct{}{}
	}
	if _, repeated := b.owed[ackName{a.channel, a.number}]; !repeated {
		b.owed[ackName{a.channel, a.number}] = struct{}{}
		b.held.push(heldAck{a, now})
	}
}

// ease owes the acknowledgements that may wait no longer, and sets the other end's window.
func (p *Peer) ease(now time.Duration) {
	b := &p.brake
	for b.held.len() > 0 && (!b.on || now >= b.held.at(0).since+longestHold || b.held.len() > mostHeldAcks) {
		h := b.held.pop()
		delete(b.owed, ackName{h.channel, h.number})
		p.acks, b.longest = append(p.acks, h.ack), max(b.longest, now-h.since)
	}
	if !b.on {
		b.owed = nil
	}
	if now < b.reviewAt || b.window == 0 && b.longest < longestHold {
		return
	}
	switch {
	case b.longest >= longestHold:
		b.window = max(cmp.Or(b.window, windowFor(p.control.wanted.Bandwidth.Incoming))/2, leastWindow)
	case b.on:
	case b.longest == 0:
		b.window = 0
	case b.longest < longestHold/4:
		if b.window *= 2; b.window >= fullWindow {
			b.window = 0
		}
	}
	b.reviewAt, b.longest = now+longestHold, 0
	p.announce(now)
}

func (b *brake) due() time.Duration {
	due := Never
	if b.held.len() > 0 {
		due = b.held.at(0).since + longestHold
	}
	if b.window != 0 {
		due = min(due, b.reviewAt)
	}
	return due
}

// narrow lowers a bandwidth to the highest that gives the window.
func (b *brake) narrow(declared wire.Bandwidth) wire.Bandwidth {
	if b.window != 0 {
		highest := (b.window/leastWindow+1)*fullWindow - 1
		declared.Incoming = min(cmp.Or(declared.Incoming, highest), highest)
	}
	return declared
}

// shedStale makes room for a newer sequenced message, by giving up those of its channel that wait for reliable ones.
func (p *Peer) shedStale(c *wire.Command) {
	r := &p.receiver
	if !p.brake.engaged() || c.Reliable || int(c.Channel) >= len(r.channels) {
		return
	}
	channel := r.channels[c.Channel]
	if channel == nil || channel.aheadBytes <= mostStale {
		return
	}
	for _, messages := range channel.ahead.items {
		for _, m := range messages {
			buffer.Put(m.data)
			p.traffic.Discarded++
		}
	}
	r.waiting -= channel.aheadBytes
	channel.ahead, channel.aheadBytes = table[[]heldMessage]{}, 0
}
