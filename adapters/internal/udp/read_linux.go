package udp

import (
	"errors"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const errTooLong = unix.EMSGSIZE

type system struct {
	// refusedWrite is set by a writer to which the kernel gave the ICMP error that the reader was due.
	refusedWrite atomic.Bool
}

func (s *Socket) prepare() {
	if !s.wildcard() {
		return
	}
	s.tellsLocal = true
	_ = s.raw.Control(func(fd uintptr) { // without these, the kernel chooses the source
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_PKTINFO, 1)
		if s.bound.Addr().Is6() {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1)
		}
	})
}

// inbox is the room for one batch. A socket holds one only while it reads.
type inbox struct {
	headers   [batch]header
	vectors   [batch]unix.Iovec
	names     [batch]name
	controls  [batch][2]control // IPv4 on a dual-stack socket comes with both kinds
	datagrams [batch]Datagram
	buffers   [batch][MaxDatagram + 1]byte
}

var inboxes = sync.Pool{New: func() any {
	in := new(inbox)
	for i := range in.headers {
		in.vectors[i].Base = &in.buffers[i][0]
		in.vectors[i].SetLen(len(in.buffers[i]))
		h := &in.headers[i]
		h.Iov, h.Iovlen = &in.vectors[i], 1
		h.Name = (*byte)(unsafe.Pointer(&in.names[i]))
		h.Control = (*byte)(unsafe.Pointer(&in.controls[i]))
		in.rearm(i)
	}
	return in
}}

// rearm restores the lengths that the kernel overwrites.
func (in *inbox) rearm(i int) {
	in.headers[i].Namelen = unix.SizeofSockaddrInet6
	in.headers[i].SetControllen(int(unsafe.Sizeof(in.controls[i])))
}

// Serve hands over what arrives until Close. The datagrams are valid only during the call. refused, which may be
// nil, is called when nothing listens where a dialed socket sends. Both run on the caller's goroutine.
func (s *Socket) Serve(handle func([]Datagram), refused func()) {
	if refused == nil {
		refused = func() {}
	}
	// A Read that starts forgets that the socket was ready, so it must try the socket first.
	// Staying inside one saves that call for each batch.
	drain := func(fd uintptr) bool {
		s.drain(fd, handle, refused)
		return false
	}
	for !s.closed.Load() {
		if s.refusedWrite.Swap(false) {
			refused()
		}
		if err := s.raw.Read(drain); errors.Is(err, os.ErrDeadlineExceeded) {
			_ = s.conn.SetReadDeadline(time.Time{})
		} else if !s.closed.Load() {
			// The poller has seen an error and nothing else, and refuses to wait until its next event.
			_ = s.raw.Control(func(fd uintptr) { drain(fd) })
			time.Sleep(errorPause)
		}
	}
}

// passRefusal interrupts Serve, so that refused never runs under a writer's locks.
func (s *Socket) passRefusal() {
	s.refusedWrite.Store(true)
	_ = s.conn.SetReadDeadline(time.Unix(1, 0))
}

// drain reads until a batch is short. An ICMP error that cuts a batch short wakes the poller again.
func (s *Socket) drain(fd uintptr, handle func([]Datagram), refused func()) {
	in, _ := inboxes.Get().(*inbox)
	defer inboxes.Put(in)
	for !s.closed.Load() {
		n, errno := transfer(unix.SYS_RECVMMSG, fd, in.headers[:])
		switch errno {
		case 0:
			handle(s.unpack(in, n))
			if n < batch {
				return
			}
		case unix.EAGAIN:
			return
		case unix.ECONNREFUSED:
			refused()
		default: // an error is reported ahead of the datagrams that wait
			time.Sleep(errorPause)
		}
	}
}

func (s *Socket) unpack(in *inbox, n int) []Datagram {
	for i := range n {
		h := &in.headers[i]
		path := Path{Local: s.bound.Addr()}
		path.Remote, path.scope = in.names[i].get()
		if s.wildcard() {
			path.Local = usable(destination(unsafe.Slice(h.Control, h.Controllen)))
		}
		in.datagrams[i] = Datagram{in.buffers[i][:h.length:h.length], path}
		in.rearm(i)
	}
	return in.datagrams[:n]
}

// destination finds the address to answer from. For a broadcast, IPv4's message has the interface's own.
func destination(controls []byte) (local netip.Addr) {
	for len(controls) >= unix.SizeofCmsghdr {
		h := (*unix.Cmsghdr)(unsafe.Pointer(&controls[0]))
		data := controls[unix.CmsgLen(0):h.Len]
		switch {
		case h.Level == unix.IPPROTO_IP && h.Type == unix.IP_PKTINFO:
			local = netip.AddrFrom4((*unix.Inet4Pktinfo)(unsafe.Pointer(&data[0])).Spec_dst)
		case h.Level == unix.IPPROTO_IPV6 && h.Type == unix.IPV6_PKTINFO && !local.IsValid():
			local = netip.AddrFrom16([16]byte(data)).Unmap()
		}
		controls = controls[min(unix.CmsgSpace(len(data)), len(controls)):]
	}
	return local
}
