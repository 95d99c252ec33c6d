package webrtc

import (
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

// chunkHeaders is an SCTP data chunk's header and its usual padding.
const chunkHeaders = 20 + 2

// plainConn is what a dialect wraps.
type plainConn struct{ *conn }

func (c plainConn) Send(m world.Message) error { return c.SendPackets(m.Channel, m.Delivery, m.Data) }

func (c plainConn) SendPackets(channel uint8, delivery world.Delivery, packets ...[]byte) error {
	size := 0
	for _, p := range packets {
		size += len(p)
	}
	if int(channel) >= len(c.layout) || delivery == world.Reliable && laneOf(c.layout[channel]) != reliableLane {
		return adapters.ErrUnsendable
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.take(delivery, size, laneOf(c.layout[channel]) == reliableLane); err != nil {
		return err
	}
	for i, p := range packets {
		m := world.Message{Data: p, Channel: channel, Delivery: world.Unsequenced}
		if i == len(packets)-1 { // the message is delivered when its last packet is
			m.Delivery = delivery
		}
		c.codec.pack(&c.batch, m)
		c.predict(len(p))
	}
	return nil
}

func (c plainConn) Reject(cause error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reject(cause)
	c.emptyInbox()
	return c.ended
}

// plain is the codec in which a message is a packet, and there are no acks, echoes or padding. It
// infers the first two from the bytes that SCTP has finished with. Under loss that count
// includes packets beyond a gap, and a message can count as delivered while it is being resent.
type plain struct {
	layout    []dialect.Channel
	prober    *prober
	packed    [lanes]uint64
	awaited   []awaitedMessage
	probes    []awaitedProbe
	delivered uint64
}

type awaitedMessage struct {
	end    uint64 // in the reliable lane
	counts bool   // as Delivered
}

type awaitedProbe struct {
	end uint64 // in both lanes together
	id  uint16
}

func (p *plain) dataChannels() []dialect.Channel { return p.layout }

func (*plain) incomplete() int { return 0 }

func (*plain) overhead() world.Overhead {
	return world.Overhead{Datagram: datagramHeaders - chunkHeaders, Message: chunkHeaders, Piece: chunkHeaders, Payload: datagramPacket}
}

func (p *plain) pack(b *batch, m world.Message) {
	to := laneOf(p.layout[m.Channel])
	b.add(to, -1, nil, m.Data)
	b.packets[to][len(b.packets[to])-1].via = lane(m.Channel)
	if p.packed[to] += uint64(len(m.Data)); to == reliableLane {
		p.awaited = append(p.awaited, awaitedMessage{p.packed[to], m.Delivery == world.Reliable})
	}
}

func (p *plain) unpack(from lane, packet []byte, _ time.Time) (arrival, error) {
	return arrival{messages: []world.Message{{Data: slices.Clone(packet), Channel: uint8(from), Delivery: p.layout[from].Delivery}}}, nil
}

func (*plain) shortestPacket() int { return 1 }

func (*plain) pad(packet []byte) []byte { return packet }

func (p *plain) packProbe(_ *batch, id uint16) {
	p.probes = append(p.probes, awaitedProbe{p.packed[reliableLane] + p.packed[unreliableLane], id})
}

func (*plain) packClose(*batch, uint32) {}

func (*plain) takeAck() []byte { return nil }

func (p *plain) progress(finished [lanes]uint64, now time.Time) progress {
	for ; len(p.awaited) > 0 && p.awaited[0].end <= finished[reliableLane]; p.awaited = p.awaited[1:] {
		if p.awaited[0].counts {
			p.delivered++
		}
	}
	answered := 0
	for answered < len(p.probes) && p.probes[answered].end <= finished[reliableLane]+finished[unreliableLane] {
		answered++
	}
	if answered > 0 { // the newest drew the acknowledgement, so it alone waited for no other packet
		p.prober.answerThrough(p.probes[answered-1].id, now)
		p.probes = p.probes[answered:]
	}
	return progress{delivered: p.delivered, awaited: len(p.awaited), watching: len(p.awaited)+len(p.probes) > 0}
}
