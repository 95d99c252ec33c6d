package udp

import (
	"encoding/binary"
	"net"
	"net/netip"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// batch is the most datagrams in one system call.
const batch = 32

// header is struct mmsghdr.
type header struct {
	unix.Msghdr
	length uint32
}

// transfer is recvmmsg or sendmmsg. Neither blocks, so the scheduler is not told: that would wake its monitor thread.
func transfer(call, fd uintptr, headers []header) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(call, fd, uintptr(unsafe.Pointer(&headers[0])), uintptr(len(headers)), unix.MSG_DONTWAIT, 0, 0)
	return int(n), errno
}

// name is a socket address of either family.
type name unix.RawSockaddrInet6

func (n *name) four() *unix.RawSockaddrInet4 { return (*unix.RawSockaddrInet4)(unsafe.Pointer(n)) }

func (n *name) port() []byte { return (*[2]byte)(unsafe.Pointer(&n.Port))[:] }

func (n *name) get() (address netip.AddrPort, scope uint32) {
	port := binary.BigEndian.Uint16(n.port())
	if n.Family == unix.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4(n.four().Addr), port), 0
	}
	return netip.AddrPortFrom(netip.AddrFrom16(n.Addr).Unmap(), port), n.Scope_id
}

// set returns the length. Linux takes an IPv4 name on a dual-stack socket too.
func (n *name) set(to Path) uint32 {
	binary.BigEndian.PutUint16(n.port(), to.Remote.Port())
	ip := to.Remote.Addr().Unmap()
	if ip.Is4() {
		n.Family, n.four().Addr = unix.AF_INET, ip.As4()
		return unix.SizeofSockaddrInet4
	}
	n.Family, n.Flowinfo, n.Addr, n.Scope_id = unix.AF_INET6, 0, ip.As16(), to.scope
	return unix.SizeofSockaddrInet6
}

// control is a control message with room for the packet information of either family.
type control struct {
	unix.Cmsghdr
	info unix.Inet6Pktinfo
}

// setSource returns the length.
func (c *control) setSource(from netip.Addr, scope uint32) int {
	size := unix.SizeofInet6Pktinfo
	if from.Is4() {
		size = unix.SizeofInet4Pktinfo
		c.Level, c.Type = unix.IPPROTO_IP, unix.IP_PKTINFO
		*(*unix.Inet4Pktinfo)(unsafe.Pointer(&c.info)) = unix.Inet4Pktinfo{Spec_dst: from.As4()}
	} else {
		c.Level, c.Type = unix.IPPROTO_IPV6, unix.IPV6_PKTINFO
		c.info = unix.Inet6Pktinfo{Addr: from.As16(), Ifindex: scope}
	}
	c.SetLen(unix.CmsgLen(size))
	return unix.CmsgSpace(size)
}

// pathFrom turns the zone that package net gives back into the number that Write needs.
func pathFrom(remote netip.AddrPort) Path {
	path := Path{Remote: Unmapped(remote)}
	if zone := remote.Addr().Zone(); zone != "" {
		path.scope = scopeOf(zone)
	}
	return path
}

var scopes sync.Map // by the interface's name

func scopeOf(zone string) uint32 {
	known, _ := scopes.Load(zone)
	scope, ok := known.(uint32)
	if !ok {
		if link, err := net.InterfaceByName(zone); err == nil {
			scope = uint32(link.Index)
			scopes.Store(zone, scope)
		}
	}
	return scope
}
