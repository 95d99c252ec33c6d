package webrtc

import (
	"net"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters/internal/udp"
)

// pathsKept is how many senders make a generation. A player's path is forgotten only if
// that many others are heard while it is idle, and its next datagram brings it back.
const pathsKept = 1 << 14

// port is a socket as pion's mux takes one. The mux knows only remote addresses,
// so the port remembers which local address each has dialled, and answers from there.
type port struct {
	*udp.Socket
	roaming bool // leaves the source to the system, for a dialer whose interface may go away

	mu            sync.Mutex
	recent, older map[netip.AddrPort]udp.Path
}

func (p *port) ReadFromAddrPort(buffer []byte) (int, netip.AddrPort, error) {
	n, path, err := p.Read(buffer)
	if err == nil && !p.roaming {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.remember(path)
	}
	return n, path.Remote, err
}

func (p *port) remember(path udp.Path) {
	if p.recent == nil || len(p.recent) == pathsKept {
		p.recent, p.older = map[netip.AddrPort]udp.Path{}, p.recent
	}
	p.recent[path.Remote] = path
}

func (p *port) pathTo(remote netip.AddrPort) udp.Path {
	p.mu.Lock()
	defer p.mu.Unlock()
	if path, ok := p.recent[remote]; ok {
		return path
	}
	if path, ok := p.older[remote]; ok {
		p.remember(path)
		return path
	}
	return udp.Path{Remote: remote}
}

func (p *port) WriteToAddrPort(datagram []byte, to netip.AddrPort) (int, error) {
	p.Write(p.pathTo(udp.Unmapped(to)), [][]byte{datagram})
	return len(datagram), nil
}

func (p *port) ReadFrom(buffer []byte) (int, net.Addr, error) {
	n, from, err := p.ReadFromAddrPort(buffer)
	return n, net.UDPAddrFromAddrPort(from), err
}

func (p *port) WriteTo(datagram []byte, to net.Addr) (int, error) {
	return p.WriteToAddrPort(datagram, addrPortOf(to))
}

func (p *port) LocalAddr() net.Addr { return net.UDPAddrFromAddrPort(p.Addr()) }

// The mux sets a deadline only to end a write that blocks, and none does.

func (*port) SetDeadline(time.Time) error      { return nil }
func (*port) SetReadDeadline(time.Time) error  { return nil }
func (*port) SetWriteDeadline(time.Time) error { return nil }
