package protocol

import "snaprelay/adapters"

// Holding returns the memory that the peer's messages take.
func (p *Peer) Holding() adapters.Holding {
	r := &p.receiver
	h := adapters.Holding{Sending: p.sender.held + p.sender.slack, Receiving: p.Receiving()}
	if r.waiting < firstRoom {
		return h
	}
	for _, channel := range r.channels {
		if channel == nil {
			continue
		}
		if next := channel.held.items[channel.reliable+1]; next != nil {
			h.Expected += max(int(next.total)-cap(next.data), 0)
		}
	}
	return h
}

// Receiving returns that part of Holding alone.
func (p *Peer) Receiving() int { return p.receiver.waiting + p.brake.held.len()*heldAckCost }

// slack is the memory that a message takes beyond its bytes.
func slack(data []byte) int { return adapters.Footprint(data) - len(data) }

func (m heldMessage) cost() int { return cap(m.data) + Bookkeeping }
