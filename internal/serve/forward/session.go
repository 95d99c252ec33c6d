package forward

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"
)

// session is one sender's socket toward a target, by which its answers are told from others'.
type session struct {
	caller
	forwarder *Forwarder
	household netip.Addr
	life      context.Context
	stop      context.CancelFunc
	expiry    *time.Timer
	waiting   chan []byte

	// The forwarder's lock guards these.
	heard  time.Time
	reply  func([]byte)
	earned int
}

func (s *session) run() {
	f := s.forwarder
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.end(s)
		f.stats.Dropped[Unreachable] += uint64(len(s.waiting))
	}()
	socket, err := s.dial()
	if err != nil {
		s.warn(err)
		return
	}
	f.running.Go(func() { s.read(socket) })
	context.AfterFunc(s.life, func() { _ = socket.Close() })
	for {
		select {
		case datagram := <-s.waiting:
			s.write(socket, datagram)
		case <-s.life.Done():
			return
		}
	}
}

func (s *session) read(socket net.Conn) {
	defer s.stop()
	buffer := make([]byte, maxDatagram+1)
	for {
		n, err := socket.Read(buffer)
		switch {
		case err == nil || n > maxDatagram: // Windows reports the cut as an error
			s.answer(buffer[:n])
		case errors.Is(err, net.ErrClosed):
			return
		default:
			s.lost(err)
			return
		}
	}
}

// dial prefers a name's IPv4 address, as the link to the host does.
func (s *session) dial() (net.Conn, error) {
	var dialer net.Dialer
	host, _, _ := net.SplitHostPort(s.target)
	ip, _ := netip.ParseAddr(host)
	if source := s.forwarder.source; source != nil && (host == "localhost" || ip.Is4() && ip.IsLoopback()) {
		dialer.LocalAddr = net.UDPAddrFromAddrPort(netip.AddrPortFrom(source(s.from.Addr()), 0))
	}
	if !ip.IsValid() {
		if socket, err := dialer.DialContext(s.life, "udp4", s.target); err == nil {
			return socket, nil
		}
	}
	return dialer.DialContext(s.life, "udp", s.target)
}

func (s *session) write(socket net.Conn, datagram []byte) {
	if _, err := socket.Write(datagram); err != nil {
		s.lost(err)
		return
	}
	s.forwarder.mu.Lock()
	defer s.forwarder.mu.Unlock()
	s.forwarder.stats.Queries++
}

func (s *session) answer(datagram []byte) {
	f := s.forwarder
	var reply func([]byte)
	f.mu.Lock()
	switch {
	case len(datagram) > maxDatagram:
		f.stats.Dropped[TooLong]++
	case !f.limits.admitAnswer(time.Now(), s.from.Addr(), len(datagram), &s.earned):
		f.stats.Dropped[AnswerRate]++
	default:
		f.stats.Answers++
		reply = s.reply
	}
	f.mu.Unlock()
	if reply != nil {
		reply(datagram)
	}
}

func (s *session) lost(err error) {
	s.warn(err)
	s.forwarder.mu.Lock()
	defer s.forwarder.mu.Unlock()
	s.forwarder.stats.Dropped[Unreachable]++
}

func (s *session) warn(err error) {
	if s.life.Err() == nil {
		s.forwarder.log.Warn().Err(err).Str("to", s.target).Stringer("remote", s.from).Msg("a forwarded datagram did not reach the host")
	}
}
