//go:build !linux

package udp

import (
	"errors"
	"net/netip"
	"time"
)

type system struct {
	// tellsLocal says that the system reports where each datagram was sent.
	tellsLocal bool
}

// Serve hands over what arrives until Close. The datagrams are valid only during the call. refused, which may be
// nil, is called when nothing listens where a dialed socket sends. Both run on the caller's goroutine.
func (s *Socket) Serve(handle func([]Datagram), refused func()) {
	buffer := make([]byte, 1<<16) // Windows fails a read that would cut a datagram
	controls := make([]byte, 256)
	one := make([]Datagram, 1)
	for !s.closed.Load() {
		n, path, err := s.read(buffer, controls)
		switch {
		case err == nil:
			n = min(n, MaxDatagram+1)
			one[0] = Datagram{buffer[:n:n], path}
			handle(one)
		case !errors.Is(err, errRefused):
			time.Sleep(errorPause)
		case refused != nil && s.dialed():
			refused()
		}
	}
}

func (s *Socket) read(buffer, controls []byte) (int, Path, error) {
	if s.tellsLocal {
		n, used, _, from, err := s.conn.ReadMsgUDPAddrPort(buffer, controls)
		if err != nil {
			return 0, Path{}, err
		}
		local := destination(controls[:used]).Unmap()
		if !local.IsGlobalUnicast() && !local.IsLoopback() {
			local = netip.Addr{}
		}
		return n, Path{Remote: Unmapped(from), Local: local}, nil
	}
	n, from, err := s.conn.ReadFromUDPAddrPort(buffer)
	path := Path{Remote: Unmapped(from)}
	if !s.wildcard() {
		path.Local = s.bound.Addr()
	}
	return n, path, err
}

// Write sends datagrams from to.Local, and drops those that the system will not take.
// Any goroutine may call it. A dialed socket ignores to.
func (s *Socket) Write(to Path, datagrams [][]byte) {
	var control []byte
	if s.tellsLocal && to.Local.IsValid() {
		control = source(to.Local)
	}
	for _, datagram := range datagrams {
		if s.dialed() {
			_, _ = s.conn.Write(datagram)
			continue
		}
		if control != nil {
			if _, _, err := s.conn.WriteMsgUDPAddrPort(datagram, control, to.Remote); err == nil {
				continue
			}
		}
		_, _ = s.conn.WriteToUDPAddrPort(datagram, to.Remote) // also when Local is a broadcast address
	}
}
