// Package plain receives UDP datagrams that belong to no connection, such as a server browser's.
package plain

import (
	"net/netip"

	"snaprelay/adapters"
	"snaprelay/adapters/internal/udp"
)

// Handler takes a datagram, which is valid only during the call, and must not block.
// It may keep reply, and call it from any goroutine.
type Handler func(from netip.AddrPort, datagram []byte, reply func([]byte))

// Share has a listener hand over the datagrams that are not its transport's, if it can.
func Share(l adapters.Listener, h Handler) {
	if sharer, ok := l.(interface{ Share(Handler) }); ok {
		sharer.Share(h)
	}
}

// Port is a UDP port with no transport on it.
type Port struct {
	socket *udp.Socket
	ended  chan struct{}
}

// Listen hands over all that arrives at HOST:PORT, until Close.
func Listen(address string, h Handler) (*Port, error) {
	socket, err := udp.Listen(address)
	if err != nil {
		return nil, err
	}
	p := &Port{socket, make(chan struct{})}
	go func() {
		defer close(p.ended)
		socket.Serve(func(batch []udp.Datagram) {
			for _, d := range batch {
				h(d.Path.Remote, d.Data, socket.Replier(d.Path))
			}
		}, nil)
	}()
	return p, nil
}

// Addr returns the address that is bound.
func (p *Port) Addr() netip.AddrPort { return p.socket.Addr() }

// Close frees the port. The handler is not called after it.
func (p *Port) Close() error {
	err := p.socket.Close()
	<-p.ended
	return err
}
