//go:build !linux

package udp

import (
	"errors"
	"net/netip"
	"time"
)

type system struct{}

func pathFrom(remote netip.AddrPort) Path { return Path{Remote: Unmapped(remote)} }

// Serve hands over what arrives until Close. The datagrams are valid only during the call. refused, which may be
// nil, is called when nothing listens where a dialed socket sends. Both run on the caller's goroutine.
func (s *Socket) Serve(handle func([]Datagram), refused func()) {
	buffer := make([]byte, 1<<16) // Windows fails a read that would cut a datagram
	one := make([]Datagram, 1)
	for !s.closed.Load() {
		n, path, err := s.readOne(buffer)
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
