package udp

import (
	"net/netip"
	"unsafe"

	"golang.org/x/sys/windows"
)

const errRefused, errTooLong = windows.WSAECONNRESET, windows.WSAEMSGSIZE

// control is a control message that holds packet information.
type control[Info any] struct {
	windows.WSACMSGHDR
	info Info
}

const headerBytes = unsafe.Sizeof(windows.WSACMSGHDR{})

func (s *Socket) prepare() {
	_ = s.raw.Control(func(fd uintptr) {
		socket := windows.Handle(fd)
		if s.dialed() { // Go switches these reports off
			on, returned := uint32(1), uint32(0)
			_ = windows.WSAIoctl(socket, windows.SIO_UDP_CONNRESET, (*byte)(unsafe.Pointer(&on)), 4, nil, 0, &returned, nil, 0)
		}
		if s.wildcard() {
			four := windows.SetsockoptInt(socket, windows.IPPROTO_IP, windows.IP_PKTINFO, 1)
			six := windows.SetsockoptInt(socket, windows.IPPROTO_IPV6, windows.IPV6_PKTINFO, 1)
			s.tellsLocal = four == nil || six == nil
		}
	})
}

func destination(controls []byte) netip.Addr {
	for uintptr(len(controls)) >= headerBytes {
		h := (*windows.WSACMSGHDR)(unsafe.Pointer(&controls[0]))
		if h.Len < headerBytes || h.Len > uintptr(len(controls)) {
			break
		}
		switch data := controls[headerBytes:h.Len]; {
		case h.Level == windows.IPPROTO_IP && h.Type == windows.IP_PKTINFO && len(data) >= 4:
			return netip.AddrFrom4([4]byte(data))
		case h.Level == windows.IPPROTO_IPV6 && h.Type == windows.IPV6_PKTINFO && len(data) >= 16:
			return netip.AddrFrom16([16]byte(data))
		}
		const word = unsafe.Sizeof(h.Len)
		controls = controls[min(int((h.Len+word-1)/word*word), len(controls)):]
	}
	return netip.Addr{}
}

func source(from netip.Addr) []byte {
	if from.Is4() {
		return marshal(windows.IPPROTO_IP, windows.IP_PKTINFO, windows.IN_PKTINFO{Addr: from.As4()})
	}
	return marshal(windows.IPPROTO_IPV6, windows.IPV6_PKTINFO, windows.IN6_PKTINFO{Addr: from.As16()})
}

func marshal[Info any](level, kind int32, info Info) []byte {
	c := &control[Info]{windows.WSACMSGHDR{Len: headerBytes + unsafe.Sizeof(info), Level: level, Type: kind}, info}
	return unsafe.Slice((*byte)(unsafe.Pointer(c)), unsafe.Sizeof(*c))
}
