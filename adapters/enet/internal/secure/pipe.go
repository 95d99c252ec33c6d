package secure

import (
	"net"
	"sync/atomic"
	"time"

	"github.com/pion/transport/v5/packetio"

	"snaprelay/adapters/internal/udp"
)

const (
	// amplification is how many bytes an unverified address may be sent for each of its own.
	amplification = 3
	// These bound what waits to be read, during a handshake and after it.
	handshakeBacklog, backlog = 32 << 10, 1 << 20
)

// pipe is one path of a socket, in the form that pion takes. Writing to it never blocks.
type pipe struct {
	socket *udp.Socket
	path   udp.Path
	remote net.Addr
	inbox  *packetio.Buffer

	verified atomic.Bool
	credit   atomic.Int64 // bytes that may be sent until then
}

func newPipe(socket *udp.Socket, path udp.Path) *pipe {
	p := &pipe{socket: socket, path: path, remote: net.UDPAddrFromAddrPort(path.Remote), inbox: packetio.NewBuffer()}
	p.inbox.SetLimitSize(handshakeBacklog)
	return p
}

// put drops a datagram that finds no room, as a socket does.
func (p *pipe) put(datagram []byte) {
	if !p.verified.Load() {
		p.credit.Add(amplification * int64(len(datagram)))
	}
	_, _ = p.inbox.Write(datagram, nil)
}

func (p *pipe) ReadFrom(buffer []byte) (int, net.Addr, error) {
	n, _, err := p.inbox.Read(buffer, nil)
	return n, p.remote, err
}

func (p *pipe) WriteTo(datagram []byte, _ net.Addr) (int, error) {
	if p.allows(datagram) {
		p.socket.Write(p.path, [][]byte{datagram})
	}
	return len(datagram), nil
}

func (p *pipe) allows(datagram []byte) bool {
	if startsWith(datagram, serverHello) { // which pion sends only to one who has returned the cookie
		p.verified.Store(true)
	}
	size := int64(len(datagram))
	if p.verified.Load() || p.credit.Add(-size) >= 0 {
		return true
	}
	p.credit.Add(size)
	return false
}

func (p *pipe) Close() error                      { return p.inbox.Close() }
func (p *pipe) LocalAddr() net.Addr               { return net.UDPAddrFromAddrPort(p.socket.Addr()) }
func (p *pipe) SetDeadline(t time.Time) error     { return p.SetReadDeadline(t) }
func (p *pipe) SetReadDeadline(t time.Time) error { return p.inbox.SetReadDeadline(t) }
func (p *pipe) SetWriteDeadline(time.Time) error  { return nil }
