//go:build !linux && !windows

package udp

import (
	"net/netip"
	"syscall"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

const errRefused, errTooLong = syscall.ECONNREFUSED, syscall.EMSGSIZE

func (s *Socket) prepare() {
	switch s.bound.Addr() {
	case netip.IPv4Unspecified():
		s.tellsLocal = ipv4.NewPacketConn(s.conn).SetControlMessage(ipv4.FlagDst, true) == nil
	case netip.IPv6Unspecified():
		s.tellsLocal = ipv6.NewPacketConn(s.conn).SetControlMessage(ipv6.FlagDst, true) == nil
	}
}

func destination(controls []byte) netip.Addr {
	var four ipv4.ControlMessage
	var six ipv6.ControlMessage
	_, _ = four.Parse(controls), six.Parse(controls)
	if local, ok := netip.AddrFromSlice(four.Dst); ok {
		return local
	}
	local, _ := netip.AddrFromSlice(six.Dst)
	return local
}

func source(from netip.Addr) []byte {
	if from.Is4() {
		return (&ipv4.ControlMessage{Src: from.AsSlice()}).Marshal()
	}
	return (&ipv6.ControlMessage{Src: from.AsSlice()}).Marshal()
}
