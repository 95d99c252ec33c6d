package enet

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/internal/lab/libenet"
)

type listener struct {
	*endpoint
	coder    *libenet.RangeCoder // reads connect requests, whatever the link's own setting
	arrivals chan *conn
	closed   chan struct{}
	once     sync.Once
	junk     atomic.Uint64
	// Under the endpoint's lock.
	requests uint64  // so far
	asked    []asked // by slot
}

// Listen accepts ENet connections on an IPv4 address.
func Listen(address string, o Options) (adapters.Listener, error) {
	l, err := listen(address, o)
	if err != nil {
		return nil, fmt.Errorf("listen for ENet on %s: %w", address, err)
	}
	return l, nil
}

func listen(address string, o Options) (*listener, error) {
	o, err := o.complete()
	if err != nil {
		return nil, err
	}
	local, err := net.ResolveUDPAddr("udp4", address)
	if err != nil {
		return nil, err
	}
	e, err := newEndpoint(local.AddrPort(), min(o.MaxPeers+spareSlots, libenet.MaxPeers), o)
	if err != nil {
		return nil, err
	}
	l := &listener{endpoint: e, coder: libenet.NewRangeCoder(), arrivals: make(chan *conn, o.MaxPeers), closed: make(chan struct{})}
	l.asked = make([]asked, len(e.slots))
	e.start(l)
	return l, nil
}

func (l *listener) Addr() netip.AddrPort {
	return l.socket.LocalAddr().(*net.UDPAddr).AddrPort()
}

func (l *listener) Junk() uint64 { return l.junk.Load() }

func (l *listener) Accept(ctx context.Context) (adapters.Conn, error) {
	select {
	case <-l.closed:
		return nil, net.ErrClosed
	default:
	}
	select {
	case c := <-l.arrivals:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *listener) Close() (err error) {
	l.once.Do(func() {
		close(l.closed)
		err = l.close()
		l.coder.Close()
	})
	return err
}

func (l *listener) connected(s *slot, data uint32) {
	if l.conns < l.options.MaxPeers && len(l.arrivals) < cap(l.arrivals) {
		s.peer.GiveUpAfter(0)
		l.arrivals <- newConn(l.endpoint, s, data)
		return
	}
	l.warnings.warn("refused a connection: the listener is full", func(e *zerolog.Event) {
		e.Stringer("from", s.peer.Address()).Int("limit", l.options.MaxPeers)
	})
	s.peer.Disconnect(0)
}
