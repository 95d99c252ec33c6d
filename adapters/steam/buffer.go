package steam

import (
	"time"

	"snaprelay/world"
)

// Steam's sizes, in bytes.
const (
	maxMessage    = 512 << 10
	maxUnreliable = 16_500 // a larger message is sent reliably
	maxUnsplit    = 1132
	packetRoom    = 1232   // for segments
	packetHeader  = 7 + 16 // with the encryption tag
	segmentHeader = 2
	smallReliable = 32
)

// maxQueued bounds the number of messages, which the size of the buffer does not if they are empty.
const maxQueued = 1 << 16

// queuedCost is the memory that a message takes beyond its data.
const queuedCost = 128

// buffer holds messages in the order sent, and cuts them into Steam's packets.
type buffer struct {
	limit    int
	messages []queued
	pending  int // bytes that are in no packet yet
	headers  int // the messages' streamHeaders
	cut      int // bytes of the first message that are
	flushed  int // how many of the first messages are excused from the Nagle wait
}

type queued struct {
	world.Message
	step      step
	size      int // what it takes of the buffer
	nagleEnds time.Time
}

// step says how an entry is given to the inner connection.
type step uint8

const (
	stepSend step = iota
	stepBegin
	stepRelease // size more bytes of the message that has begun
)

// streamHeader is what a reliable message has in the buffer already, beside the header of its segment.
func (m queued) streamHeader() int {
	switch {
	case m.step != stepSend || m.Delivery != world.Reliable:
		return 0
	case m.size < smallReliable:
		return 1
	}
	return 2
}

func (m queued) header() int { return segmentHeader + m.streamHeader() }

// used is what the library counts as pending. Its queue time follows from that, and so leaves out the other headers.
func (b *buffer) used() int { return b.pending + b.headers }

func (b *buffer) fits(size int) bool {
	return b.used()+size <= b.limit && len(b.messages) < maxQueued
}

func (b *buffer) push(m queued) {
	b.messages = append(b.messages, m)
	b.pending += m.size
	b.headers += m.streamHeader()
}

func (b *buffer) segmentBytes() int { return b.used() + len(b.messages)*segmentHeader }

// nagleWait returns how much longer the next packet waits to be filled. The buffer must not be empty.
func (b *buffer) nagleWait(now time.Time) time.Duration {
	if b.flushed > 0 || b.segmentBytes() >= packetRoom {
		return 0
	}
	return max(b.messages[0].nagleEnds.Sub(now), 0)
}

// nextPacket takes one packet's worth. It appends the messages that the packet completes, and its part of a streamed one,
// and returns its size.
func (b *buffer) nextPacket(complete []queued) ([]queued, int) {
	room := packetRoom
	for len(b.messages) > 0 && room >= b.messages[0].header() {
		m := b.messages[0]
		rest := m.size - b.cut
		segment := min(rest, room-m.header())
		if segment < rest && m.step == stepSend && m.size <= maxUnsplit {
			break
		}
		room -= m.header() + segment
		b.pending -= segment
		b.cut += segment
		if m.step == stepRelease {
			m.size = segment
		}
		if m.step == stepRelease || segment == rest {
			complete = append(complete, m)
		}
		if segment == rest {
			b.headers -= m.streamHeader()
			b.messages[0] = queued{}
			b.messages, b.cut, b.flushed = b.messages[1:], 0, max(b.flushed-1, 0)
		}
	}
	return complete, packetHeader + packetRoom - room
}
