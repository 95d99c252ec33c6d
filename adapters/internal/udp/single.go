package udp

import (
	"errors"
	"net"
	"net/netip"
	"time"
)

// Read waits for one datagram. It stands in for Serve where the caller has a loop of its own,
// and is for one goroutine at a time. It fails only after Close.
func (s *Socket) Read(buffer []byte) (int, Path, error) {
	for {
		n, path, err := s.readOne(buffer)
		if err == nil || errors.Is(err, net.ErrClosed) {
			return n, path, err
		}
		if !errors.Is(err, errTooLong) {
			time.Sleep(errorPause)
		}
	}
}

func (s *Socket) readOne(buffer []byte) (int, Path, error) {
	if !s.tellsLocal {
		n, from, err := s.conn.ReadFromUDPAddrPort(buffer)
		path := pathFrom(from)
		if !s.wildcard() {
			path.Local = s.bound.Addr()
		}
		return n, path, err
	}
	n, used, _, from, err := s.conn.ReadMsgUDPAddrPort(buffer, s.controls)
	if err != nil {
		return 0, Path{}, err
	}
	path := pathFrom(from)
	path.Local = usable(destination(s.controls[:used]))
	return n, path, nil
}

// usable returns an address if one can answer from it.
func usable(local netip.Addr) netip.Addr {
	if local = local.Unmap(); local.IsGlobalUnicast() || local.IsLoopback() || local.IsLinkLocalUnicast() {
		return local
	}
	return netip.Addr{}
}
