package udp

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// outbox is the room for one call of Write.
type outbox struct {
	headers [batch]header
	vectors [batch]unix.Iovec
	name    name
	control control

	count   int
	refused bool
	send    func(fd uintptr) // flush, bound once so that passing it allocates nothing
}

var outboxes = sync.Pool{New: func() any {
	out := new(outbox)
	out.send = out.flush
	return out
}}

// Write sends datagrams from to.Local, and drops those that the system will not take at once.
// Any goroutine may call it. A dialed socket ignores to.
func (s *Socket) Write(to Path, datagrams [][]byte) {
	out, _ := outboxes.Get().(*outbox)
	defer outboxes.Put(out)
	common := unix.Msghdr{Iovlen: 1}
	if !s.dialed() {
		common.Name, common.Namelen = (*byte)(unsafe.Pointer(&out.name)), out.name.set(to)
	}
	if s.wildcard() && to.Local.IsValid() {
		common.Control = (*byte)(unsafe.Pointer(&out.control))
		common.SetControllen(out.control.setSource(to.Local, to.scope))
	}
	for ; len(datagrams) > 0; datagrams = datagrams[out.count:] {
		out.count = min(len(datagrams), batch)
		for i, datagram := range datagrams[:out.count] {
			out.vectors[i].Base = unsafe.SliceData(datagram)
			out.vectors[i].SetLen(len(datagram))
			common.Iov = &out.vectors[i]
			out.headers[i].Msghdr = common
		}
		_ = s.raw.Control(out.send) // unlike Write, Control takes no lock
		clear(out.vectors[:out.count])
	}
	if out.refused {
		out.refused = false
		s.passRefusal()
	}
}

// flush tries a datagram twice, because the first error may be the ICMP answer to an earlier one.
func (out *outbox) flush(fd uintptr) {
	for next, retried := 0, false; next < out.count; {
		n, errno := transfer(unix.SYS_SENDMMSG, fd, out.headers[next:out.count])
		out.refused = out.refused || errno == unix.ECONNREFUSED
		switch {
		case errno == 0:
			next, retried = next+n, false
		case errno == unix.EAGAIN:
			return
		case retried:
			next, retried = next+1, false
		default:
			retried = true
		}
	}
}
