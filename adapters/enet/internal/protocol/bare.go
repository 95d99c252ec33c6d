package protocol

import (
	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/buffer"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

// BarePayload returns the most that SendBare takes.
func (p *Peer) BarePayload() int { return p.room() - wire.SendBare.Size() }

// SendBare is Send for data that fills the rest of a datagram. Its sender sees to congestion, so the throttle lets it be.
func (p *Peer) SendBare(data []byte) error {
	switch {
	case len(data) > p.BarePayload():
		return adapters.ErrUnsendable
	case p.Full():
		return adapters.ErrFull
	}
	s, queued := &p.sender, outgoings.Get().(*outgoing)
	*queued = outgoing{data: buffer.Clone(data), delivery: world.Unsequenced, bare: true}
	s.held, s.backlog = s.held+len(data)+Bookkeeping, s.backlog+len(data)
	s.fresh.push(queued)
	return nil
}

// emitBare lets a ping ride now and then, only to keep the distance known. It sends no probes.
func (p *Peer) emitBare(w *writer, data []byte) {
	c := wire.Command{Kind: wire.SendBare, Payload: data}
	if s := &p.pings; w.now-max(s.measuredAt, s.sentAt) >= longestSilence && w.fits(wire.Ping.Size()+c.Size()) {
		p.ping(w, false)
	}
	w.carry(&c)
	w.seal()
}
