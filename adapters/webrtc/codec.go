package webrtc

import (
	"time"

	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

// lane is a place in a codec's list of data channels. The first two are in every list, and
// any further channel shares the windows and the accounts of the one that is as reliable as itself.
type lane int

const (
	reliableLane lane = iota
	unreliableLane
	lanes
)

const (
	// largestPacket is the most that a data-channel message may hold. Every browser can take it.
	largestPacket = 16 << 10
	// datagramPacket is the largest data-channel message that pion fits in one datagram.
	datagramPacket = 1156
	// datagramHeaders is DTLS, SCTP, the data chunk and its usual padding.
	datagramHeaders = recordOverhead + 12 + 20 + 2
	// bookkeeping is added to each message's size under a memory limit, so that it bounds empty messages too.
	bookkeeping = 256
)

func laneOf(d dialect.Channel) lane {
	if d.Delivery == world.Reliable {
		return reliableLane
	}
	return unreliableLane
}

// codec turns messages into data-channel packets and back. It does no I/O, and runs under its connection's lock.
type codec interface {
	dataChannels() []dialect.Channel
	// overhead leaves the UDP and IP headers out.
	overhead() world.Overhead
	// shortestPacket is the least that pad returns.
	shortestPacket() int
	pad(packet []byte) []byte

	pack(b *batch, m world.Message)
	// packProbe arranges for the prober to learn when the batch has crossed the path.
	packProbe(b *batch, id uint16)
	packClose(b *batch, data uint32)
	// takeAck returns the packet that is owed on the reliable lane, if any.
	takeAck() []byte

	unpack(from lane, packet []byte, now time.Time) (arrival, error)
	// incomplete returns the memory of what has arrived and cannot be handed over yet.
	incomplete() int
	// progress is told how many bytes of each lane SCTP has finished with.
	progress(finished [lanes]uint64, now time.Time) progress
}

// arrival is what one packet brought.
type arrival struct {
	messages []world.Message
	echo     []byte // to send at once on the unreliable lane
	closed   bool
	data     uint32 // the disconnect data, if closed
}

type progress struct {
	delivered uint64
	awaited   int  // packed for the reliable lane and not acknowledged, in messages
	watching  bool // the codec needs to hear of SCTP's progress without a packet to prompt it
}

// packet is one data-channel message.
type packet struct {
	bytes   []byte
	payload int  // how much of it is the game's
	via     lane // its data channel
}

// batch holds the packets of one Flush.
type batch struct {
	packets [lanes][]packet
	bytes   [lanes]int
	payload int
}

// add appends header and data to the lane's last packet if that then stays within limit, and otherwise starts a packet.
func (b *batch) add(to lane, limit int, header, data []byte) {
	size := len(header) + len(data)
	if n := len(b.packets[to]); n == 0 || len(b.packets[to][n-1].bytes)+size > limit {
		b.packets[to] = append(b.packets[to], packet{bytes: make([]byte, 0, size+probeBytes), via: to})
	}
	last := &b.packets[to][len(b.packets[to])-1]
	last.bytes = append(append(last.bytes, header...), data...)
	last.payload += len(data)
	b.bytes[to] += size
	b.payload += len(data)
}

func (b *batch) empty() bool { return b.bytes == [lanes]int{} }

func (b *batch) reset() {
	for l, packets := range b.packets {
		clear(packets)
		b.packets[l] = packets[:0]
	}
	b.bytes, b.payload = [lanes]int{}, 0
}
