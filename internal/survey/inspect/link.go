package inspect

import (
	"context"
	"net/netip"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/frame"
	"snaprelay/world"
)

const (
	// roundTrip is that of the link in an estimate, which loses nothing and has no cap.
	roundTrip = 80 * time.Millisecond

	enetMTU    = 1400
	ackBytes   = 8
	probeBytes = 6 // a ping, and the send time that it adds to the header
)

var enetOverhead = enet.Overhead(enetMTU, false)

// meter counts the wire bytes of messages, as ENet would pack them.
type meter struct {
	overhead world.Overhead
	bytes    int64
	room     int // in the open datagram
}

func (m *meter) add(size int) {
	wire, room := m.overhead.Append(size, m.room)
	m.bytes, m.room = m.bytes+int64(wire), room
}

func (m *meter) flush() { m.room = 0 }

// acknowledge counts the answer to a player's message, in a datagram of its own, and returns its size.
func (m *meter) acknowledge(message world.Message) int {
	if message.Delivery != world.Reliable {
		return 0
	}
	size := m.overhead.Datagram + ackBytes*m.overhead.Pieces(len(message.Data))
	m.bytes += int64(size)
	return size
}

// link is a connection that counts what is sent on it, and answers as a player's end would.
type link struct {
	meter
	hello  adapters.Hello
	frames *frame.Receiver // nil unless frames are acknowledged

	now       time.Time
	inbox     []world.Message
	stats     adapters.Stats
	batch     answer
	answers   []answer
	nextProbe time.Time
	probedAt  int64 // the count of bytes at the last probe
}

// answer is what comes back a round trip after a batch.
type answer struct {
	at       time.Time
	reliable uint64
	probe    bool
	frames   bool
	ack      []byte
}

func (l *link) Hello() adapters.Hello         { return l.hello }
func (l *link) Remote() netip.AddrPort        { return netip.AddrPort{} }
func (l *link) Ready() <-chan struct{}        { return nil }
func (l *link) Close(context.Context, uint32) {}
func (l *link) Overhead() world.Overhead      { return l.overhead }
func (l *link) Stats() adapters.Stats         { return l.stats }

func (l *link) Receive(into []world.Message) ([]world.Message, error) {
	into = append(into, l.inbox...)
	l.inbox = nil
	return into, nil
}

func (l *link) Send(m world.Message) error {
	l.add(len(m.Data))
	if m.Delivery == world.Reliable {
		l.batch.reliable++
	}
	if l.frames != nil && m.Channel == frame.Channel {
		_, _, err := l.frames.Receive(m.Data)
		l.batch.frames = l.batch.frames || err == nil
	}
	return nil
}

func (l *link) Flush() {
	l.flush()
	a := l.batch
	if a.probe = !l.now.Before(l.nextProbe) || l.bytes-l.probedAt >= adapters.ProbeBytes; a.probe {
		l.probedAt = l.bytes
		l.nextProbe = l.now.Add(adapters.ProbeInterval)
		l.stats.Probes.Sent++
		l.stats.Upkeep += probeBytes
		l.bytes += probeBytes
	}
	if a.frames {
		a.ack = l.frames.AppendAck(nil)
	}
	a.at = l.now.Add(roundTrip)
	l.answers, l.batch = append(l.answers, a), answer{}
}

// advance takes in the answers that are due.
func (l *link) advance(now time.Time) {
	l.now = now
	for len(l.answers) > 0 && !l.answers[0].at.After(now) {
		a := l.answers[0]
		l.answers = l.answers[1:]
		l.stats.RoundTrip = roundTrip
		l.stats.Delivered += a.reliable
		if a.probe {
			l.stats.Probes.Answered++
			l.stats.Probes.Latest = roundTrip
		}
		if a.frames {
			l.inbox = append(l.inbox, world.Message{Data: a.ack, Channel: frame.Channel, Delivery: world.Unsequenced})
		}
	}
}
