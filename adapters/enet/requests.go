package enet

import (
	"net/netip"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/internal/lab/libenet"
)

// handshakeLimit ends a half-open connection at libenet's fourth resend, after 7.5 s.
const handshakeLimit = 5 * time.Second

// asked is the connect request that took a slot.
type asked struct {
	id     uint32
	number uint64 // in the order of arrival
}

// observe counts junk, and sees to connect requests.
func (l *listener) observe(turn libenet.Turn) {
	junk := turn.Unclaimed
	if len(turn.Request) > 0 && l.answer(turn.Request, turn.RequestFrom) {
		junk--
	}
	if junk > 0 {
		l.junk.Add(uint64(junk))
	}
}

// answer has the answer to a connect request sent, or explains why it will come to nothing.
// It reports false for a datagram that is no request.
func (l *listener) answer(datagram []byte, sender netip.AddrPort) bool {
	answered, free := false, 0
	l.requests++
	for i := range l.slots {
		if s := &l.slots[i]; s.peer.Free() {
			free, l.asked[i] = free+1, asked{}
		} else if s.conn == nil && s.peer.Address() == sender {
			if id := s.peer.ConnectID(); l.asked[i].id != id || l.asked[i].number == 0 {
				l.asked[i] = asked{id, l.requests}
			}
			answered = true
			s.peer.GiveUpAfter(handshakeLimit)
			l.touch(s)
		}
	}
	if free == 0 {
		l.makeRoom()
	}
	request, ok := libenet.ParseRequest(datagram, l.coder)
	if !ok || request.Data == probeData {
		return ok
	}
	from := func(e *zerolog.Event) { e.Stringer("from", sender) }
	if difference := mismatch(l.options.settings(), request.Settings); difference != "" {
		l.warnings.warn("a client cannot connect: "+difference, from)
	} else if !answered && !l.holds(sender) {
		l.warnings.warn("ignored a connect request: it is malformed, or every slot is taken", from)
	}
	return true
}

// holds reports whether a connection comes from an address, whose request may have been overtaken.
func (l *listener) holds(remote netip.AddrPort) bool {
	for i := range l.slots {
		if c := l.slots[i].conn; c != nil && c.remote == remote {
			return true
		}
	}
	return false
}

// makeRoom keeps a slot free for the next request, or anyone could close the port with one datagram
// for each. It ends the oldest handshake of the address that has most of them.
func (l *listener) makeRoom() {
	shares, largest := map[netip.Addr]int{}, 0
	for i := range l.slots {
		if s := &l.slots[i]; s.conn == nil {
			address := s.peer.Address().Addr()
			shares[address]++
			largest = max(largest, shares[address])
		}
	}
	var oldest *slot
	before := l.requests // so never the one that has just come
	for i := range l.slots {
		if s := &l.slots[i]; s.conn == nil && l.asked[i].number < before && shares[s.peer.Address().Addr()] == largest {
			oldest, before = s, l.asked[i].number
		}
	}
	if oldest != nil {
		l.warnings.warn("dropping unfinished handshakes to make room for new ones",
			func(e *zerolog.Event) { e.Stringer("from", oldest.peer.Address()) })
		oldest.peer.Reset()
		l.asked[oldest.peer.Slot()] = asked{}
		l.junk.Add(1)
	}
}
