//go:build linux || darwin

package webrtc

import (
	"net"

	"golang.org/x/sys/unix"
)

// mostUnsent is how much the system may hold for a TCP connection beyond what is on its way.
const mostUnsent = 4 << 10

// limitUnsent keeps a WebSocket's backlog in the relay, where newer state can replace it. Accepted sockets inherit the limit.
func limitUnsent(tcp *net.TCPListener) {
	if raw, err := tcp.SyscallConn(); err == nil {
		// Without it, probes still find the queue.
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, mostUnsent)
		})
	}
}
