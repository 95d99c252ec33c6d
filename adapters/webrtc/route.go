package webrtc

import (
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"
)

const (
	// mostSenders bounds the addresses that pion remembers for one connection, until ICE restarts.
	mostSenders = 256
	// deserted is the silence at a client's address after which a first check from another is taken for a move.
	deserted = 400 * time.Millisecond
	// challengeInterval is the least time between two challenges to one address.
	challengeInterval = 100 * time.Millisecond
)

// route knows where the other end is, and when it was last heard.
//
// pion moves only on a nomination, which a client behind a NAT does not know to send. So a listener follows
// what arrives. An address must pass ICE's check, show that the client uses it, and then answer a challenge,
// so that neither a stale packet nor a forged source can turn the traffic away.
type route struct {
	challenges chan challenge
	moves      func()

	mu         sync.Mutex
	to         netip.AddrPort // invalid until the connection is open
	heard      time.Time      // from any of its addresses
	heardThere time.Time
	senders    map[netip.AddrPort]*checkedSender
}

type checkedSender struct {
	checked, challenged time.Time
	secret              transaction
}

type transaction = [stun.TransactionIDSize]byte

type challenge struct {
	to netip.AddrPort
	id transaction
}

func (r *route) open(to netip.AddrPort, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.to, r.heard, r.heardThere = to, now, now
}

func (r *route) remote() netip.AddrPort {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.to
}

func (r *route) silence(now time.Time) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return now.Sub(r.heard)
}

func (r *route) forgetSenders() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.senders)
}

// onCheck is pion's hook for a check that has the connection's password. It leaves pion's choice of pair alone.
func (r *route) onCheck(_ *stun.Message, _, remote ice.Candidate, _ *ice.CandidatePair) bool {
	if ip, err := netip.ParseAddr(remote.Address()); err == nil {
		r.checked(netip.AddrPortFrom(ip.Unmap(), uint16(remote.Port())), time.Now())
	}
	return false
}

// checked tells a move from a browser's look at a spare path by the silence on the path in use.
func (r *route) checked(from netip.AddrPort, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.senders[from]
	if s == nil {
		if r.senders == nil {
			r.senders = map[netip.AddrPort]*checkedSender{}
		}
		s = &checkedSender{checked: now.Add(-deserted), secret: stun.NewTransactionID()}
		r.senders[from] = s
	}
	if from != r.to && r.heardThere.Before(s.checked) {
		r.challenge(from, s, now)
	}
	r.heard, s.checked = now, now
}

func (r *route) challenge(to netip.AddrPort, s *checkedSender, now time.Time) {
	if !r.to.IsValid() || now.Sub(s.challenged) < challengeInterval {
		return
	}
	s.challenged = now
	select {
	case r.challenges <- challenge{to, s.secret}:
	default: // the next datagram from there asks again
	}
}

// hear reports whether pion may see a datagram, and whether the other end has now moved to its source.
func (r *route) hear(datagram []byte, from netip.AddrPort, now time.Time) (admitted, moved bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if from == r.to {
		r.heard, r.heardThere = now, now
		return true, false
	}
	s := r.senders[from]
	switch {
	case s == nil:
		return len(r.senders) < mostSenders, false
	case !stun.IsMessage(datagram):
		r.challenge(from, s, now)
	case transaction(datagram[8:]) == s.secret:
		r.to, r.heardThere, s.secret, moved = from, now, stun.NewTransactionID(), true
	}
	r.heard = now
	return true, moved
}

// routed is a connection's socket as pion sees it. It counts what is written.
type routed struct {
	net.PacketConn
	share *share
}

func (c routed) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		n, from, err := c.PacketConn.ReadFrom(buffer)
		if err != nil {
			return n, from, err
		}
		sender := addrPortOf(from)
		admitted, moved := c.share.route.hear(buffer[:n], sender, time.Now())
		if moved {
			c.share.route.moves()
		}
		if admitted {
			c.share.heard.Add(uint64(n + udpAndIPHeaders(sender)))
			return n, from, nil
		}
		c.share.junk.Add(1)
	}
}

func (c routed) WriteTo(datagram []byte, to net.Addr) (int, error) {
	if remote := c.share.route.remote(); remote.IsValid() && !stun.IsMessage(datagram) {
		c.share.write(datagram, remote)
		return len(datagram), nil
	}
	c.share.count(datagram, addrPortOf(to))
	return c.PacketConn.WriteTo(datagram, to)
}

// OnMove has allow called now, and each time that Remote has changed. An error ends the connection.
func (c *conn) OnMove(allow func() error) {
	c.allowMove.Store(&allow)
	c.moved()
}

func (c *conn) moved() {
	if allow := c.allowMove.Load(); allow != nil {
		if err := (*allow)(); err != nil {
			c.fail(err)
		}
	}
}
