package webrtc

import (
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// reportInterval is the least time between two reports of one kind, on a quiet connection.
	reportInterval = 50 * time.Millisecond
	// thriftyInterval replaces it where reports come out of a player's rate, unless a resend may be waiting for one.
	// Two of them still pass within the shortest resend timeout of a browser.
	thriftyInterval = 170 * time.Millisecond
	// rideTime is the end of that interval, in which a report leaves with any datagram that has room.
	rideTime = 40 * time.Millisecond
	// alertTime is how long after a reliable message the reports of a gap are taken to be awaited.
	alertTime = 5 * time.Second
	// mostUnreported keeps the other end's window open while it sends in bulk.
	mostUnreported = 4 << 10
	// bulkTime is how long reports then pass at once: the SACK for those bytes has yet to be made.
	bulkTime = 10 * time.Millisecond
	// mostOvertaking keeps a held report well inside DTLS's replay window of 64 records.
	mostOvertaking = 32

	applicationData = 23          // DTLS's content type
	recordOverhead  = 13 + 8 + 16 // DTLS with AES-GCM: header, nonce and tag

	// Sizes of SCTP packets. A SACK grows by 4 bytes for each gap.
	forwardSize = 12 + 8
	sackSize    = 12 + 16
	dataHeaders = 12 + 16

	gapSlot = 2
)

// pacer thins out SCTP's reports: its SACK and FORWARD-TSN chunks.
//
// pion sends each in a datagram of its own. It answers every SACK with a
// FORWARD-TSN while an unreliable packet is in flight, and the other end answers
// that with a SACK, which on a long path takes half of a small budget. Reports
// are cumulative, so the newest stands for those before it, and SCTP recovers
// from the loss of any. pion shows them only once they are encrypted, so they
// are told by being smaller than any packet of data.
type pacer struct {
	mu           sync.Mutex
	thrifty      bool
	smallestData int // as an SCTP packet; zero lets everything pass
	slots        [3]slot
	unreported   int // bytes received
	alertUntil   time.Time
	bulkUntil    time.Time
	overtaking   int // datagrams sent
}

// slot paces the reports of one size class, so that one kind seldom displaces another.
type slot struct {
	resting       bool
	mayRide, rode bool
	report        []byte // nil if none is held
	via           net.PacketConn
	to            net.Addr
}

// start begins pacing, given the size of the shortest data-channel message that will be sent.
func (p *pacer) start(shortestPacket int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.smallestData = dataHeaders + shortestPacket
}

// stop lets everything pass, because the chunks that end an association are as small as reports.
func (p *pacer) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.smallestData = 0
	p.releaseAll()
}

func (p *pacer) slotFor(datagram []byte) *slot {
	switch size := len(datagram) - recordOverhead; {
	case size < forwardSize || size >= p.smallestData || datagram[0] != applicationData:
		return nil
	case size < sackSize:
		return &p.slots[0]
	case size == sackSize: // or the I-FORWARD-TSN that two pions use
		return &p.slots[1]
	default:
		return &p.slots[gapSlot]
	}
}

// hold reports whether it has taken a datagram, to send later or to replace with a newer one.
func (p *pacer) hold(datagram []byte, via net.PacketConn, to net.Addr) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch s := p.slotFor(datagram); {
	case s == nil:
		if p.overtaking++; p.overtaking >= mostOvertaking {
			p.releaseAll()
		}
	case time.Now().Before(p.bulkUntil):
		s.report = nil
	case s.resting:
		s.report, s.via, s.to = slices.Clone(datagram), via, to
		return true
	default:
		p.rest(s)
	}
	return false
}

// received counts the bytes that the next SACK will cover.
func (p *pacer) received(bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unreported += bytes; p.unreported >= mostUnreported {
		p.bulkUntil = time.Now().Add(bulkTime)
		p.releaseAll()
	}
}

// alert says that the other end is sending reliable messages.
func (p *pacer) alert() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.alertUntil = time.Now().Add(alertTime)
}

// rest holds a slot's reports for an interval. A thrifty one ends with a time in which a report may ride with data.
func (p *pacer) rest(s *slot) {
	s.resting, s.mayRide = true, false
	if !p.thrifty || s == &p.slots[gapSlot] && time.Now().Before(p.alertUntil) {
		p.after(reportInterval, func() { p.wake(s) })
		return
	}
	p.after(thriftyInterval-rideTime, func() { s.mayRide = true })
	p.after(thriftyInterval, func() { p.wake(s) })
}

func (p *pacer) wake(s *slot) {
	rode := s.rode
	if s.resting, s.rode = false, false; rode || s.release() {
		p.rest(s)
	}
}

func (p *pacer) after(wait time.Duration, act func()) {
	time.AfterFunc(wait, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		act()
	})
}

// withRiders puts the reports that are nearly due before a record of data. DTLS lets records share a datagram.
func (p *pacer) withRiders(datagram []byte) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.slots {
		if s := &p.slots[i]; s.mayRide && s.report != nil && datagram[0] == applicationData && len(s.report)+len(datagram) <= datagramPacket+datagramHeaders {
			datagram, s.report, s.mayRide, s.rode = append(s.report, datagram...), nil, false, true
		}
	}
	return datagram
}

func (p *pacer) releaseAll() {
	for i := range p.slots {
		p.slots[i].release()
	}
	p.unreported, p.overtaking = 0, 0
}

func (s *slot) release() (sent bool) {
	if s.report == nil {
		return false
	}
	_, _ = s.via.WriteTo(s.report, s.to) // a failure is one more lost datagram
	s.report = nil
	return true
}

// paced is a socket whose reports go through a pacer.
type paced struct {
	net.PacketConn
	pacer *pacer
}

func (c paced) WriteTo(datagram []byte, to net.Addr) (int, error) {
	if c.pacer.hold(datagram, c.PacketConn, to) {
		return len(datagram), nil
	}
	_, err := c.PacketConn.WriteTo(c.pacer.withRiders(datagram), to)
	return len(datagram), err
}
