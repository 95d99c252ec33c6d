package libenet

// #include "glue.h"
import "C"

import (
	"net/netip"
	"time"
)

const throttleOpen = C.ENET_PEER_PACKET_THROTTLE_SCALE

// Peer is one slot of a Host. Slots are reused: call Reset after a Disconnect event.
type Peer struct {
	c      *C.ENetPeer
	ledger *C.glue_ledger
	// unconfirmed holds a reference to each Reliable packet, oldest first.
	// When no other reference is left, the packet has been acknowledged.
	unconfirmed      []*C.ENetPacket
	delivered        uint64
	bytes, datagrams uint64
}

// Slot returns the peer's index in its host.
func (p *Peer) Slot() int { return int(p.c.incomingPeerID) }

// Address returns the address of the other end.
func (p *Peer) Address() netip.AddrPort { return addrPort(p.c.address) }

// ConnectID returns the random number that tells one connect request from another.
func (p *Peer) ConnectID() uint32 { return uint32(p.c.connectID) }

// Channels returns the channel count that was agreed.
func (p *Peer) Channels() int { return int(p.c.channelCount) }

// Free reports that the slot is not in use.
func (p *Peer) Free() bool { return p.c.state == C.ENET_PEER_STATE_DISCONNECTED }

// Connected reports that the handshake is finished and neither end has begun to disconnect.
func (p *Peer) Connected() bool { return p.c.state == C.ENET_PEER_STATE_CONNECTED }

// MTU returns the largest UDP payload toward the peer.
func (p *Peer) MTU() int { return int(p.c.mtu) }

// LimitMTU lowers the MTU toward the peer. Call it before the first Send.
func (p *Peer) LimitMTU(mtu int) { p.c.mtu = min(p.c.mtu, C.enet_uint32(mtu)) }

// GiveUpAfter makes the peer time out at its first resend after so much silence. Zero is libenet's own half minute.
func (p *Peer) GiveUpAfter(d time.Duration) {
	C.enet_peer_timeout(p.c, 0, 0, C.enet_uint32(d.Milliseconds()))
}

// Send queues a packet and takes it over, even when it reports false.
func (p *Peer) Send(channel uint8, packet Packet) bool {
	if C.glue_send(p.c, C.enet_uint8(channel), packet.c, p.ledger) < 0 {
		packet.Destroy()
		return false
	}
	if Flags(packet.c.flags)&Reliable != 0 {
		packet.c.referenceCount++
		p.unconfirmed = append(p.unconfirmed, packet.c)
	}
	return true
}

// Flush sends what is queued for this peer, as far as its reliable window allows.
func (p *Peer) Flush() {
	p.sending(func() { C.glue_flush(p.c) })
}

// sending credits the peer with what the host sends during call.
func (p *Peer) sending(call func()) {
	host := p.c.host
	host.totalSentData, host.totalSentPackets = 0, 0
	call()
	p.bytes += uint64(host.totalSentData)
	p.datagrams += uint64(host.totalSentPackets)
}

// Due returns the time until Host.Service has a resend, ping or timeout to do for this peer.
func (p *Peer) Due() time.Duration {
	at := p.c.nextTimeout
	if isEmpty(&p.c.sentReliableCommands) {
		at = p.c.lastReceiveTime + p.c.pingInterval
	}
	// libenet reads the wall clock, so the upper bound also covers a step back.
	return time.Duration(min(max(int32(at-C.enet_time_get()), 0), int32(p.c.pingInterval))) * time.Millisecond
}

// Traffic describes the sending half of a peer.
type Traffic struct {
	Bytes, Datagrams       uint64 // sent; Bytes is UDP payload
	Delivered              uint64 // the first Delivered Reliable packets have been acknowledged
	Discarded              uint64 // unreliable packets freed unsent
	HeldBytes, HeldPackets int    // unsent or unacknowledged
	UnsentBytes            int
	RoundTrip              time.Duration // zero before the first acknowledgement
	Throttle               float64       // the share of unreliable packets being discarded
}

// Traffic returns the counts of a Connected peer, and frees the packets that Delivered has passed.
func (p *Peer) Traffic() Traffic {
	for len(p.unconfirmed) > 0 && p.unconfirmed[0].referenceCount == 1 {
		C.enet_packet_destroy(p.unconfirmed[0])
		p.unconfirmed[0] = nil
		p.unconfirmed = p.unconfirmed[1:]
		p.delivered++
	}
	t := Traffic{
		Bytes: p.bytes, Datagrams: p.datagrams, Delivered: p.delivered, Discarded: uint64(p.ledger.discarded),
		HeldBytes: int(p.ledger.bytes), HeldPackets: int(p.ledger.packets),
		Throttle: 1 - float64(min(p.c.packetThrottle+1, throttleOpen))/throttleOpen,
	}
	if t.HeldPackets > 0 {
		t.UnsentBytes = int(C.glue_unsent(p.c))
	}
	if p.c.lastReceiveTime != 0 {
		t.RoundTrip = time.Duration(p.c.roundTripTime) * time.Millisecond
	}
	return t
}

// OpenThrottle undoes whatever delay or a bandwidth limit has done to this end's throttle.
func (p *Peer) OpenThrottle() {
	p.c.packetThrottle, p.c.packetThrottleLimit = throttleOpen, throttleOpen
}

// ThrottleCanFall reports whether the setting last made by either end lets the throttle close.
func (p *Peer) ThrottleCanFall() bool { return p.c.packetThrottleDeceleration != 0 }

// StopThrottleFalling sets the throttle of both ends to open at once and never close.
func (p *Peer) StopThrottleFalling() {
	C.enet_peer_throttle_configure(p.c, C.ENET_PEER_PACKET_THROTTLE_INTERVAL, throttleOpen, 0)
}

// WaitingBytes is a cheap upper bound on Waiting's bytes.
func (p *Peer) WaitingBytes() int { return int(p.c.totalWaitingData) }

// Waiting measures the received packets that are incomplete or out of order, at
// their declared lengths. It also corrects libenet's own total, which in 1.3.17
// and 1.3.18 keeps abandoned unreliable fragments until the peer is refused everything.
func (p *Peer) Waiting() (bytes, packets, largest int) {
	w := C.glue_recount(p.c)
	return int(w.bytes), int(w.packets), int(w.largest)
}

// Disconnect drops what is queued and queues a reliable goodbye. A Disconnect event follows.
func (p *Peer) Disconnect(data uint32) { C.enet_peer_disconnect(p.c, C.enet_uint32(data)) }

// DisconnectNow sends one unreliable goodbye and resets the peer. No event follows.
func (p *Peer) DisconnectNow(data uint32) {
	C.glue_disconnect_now(p.c, C.enet_uint32(data))
	p.Reset()
}

// Reset frees the slot and clears its counts, and tells nobody.
func (p *Peer) Reset() {
	C.enet_peer_reset(p.c)
	for _, packet := range p.unconfirmed {
		C.enet_packet_destroy(packet)
	}
	*p.ledger = C.glue_ledger{}
	*p = Peer{c: p.c, ledger: p.ledger}
}
