package enet

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/adapters/internal/arrivals"
	"snaprelay/adapters/internal/udp"
	"snaprelay/adapters/plain"
)

type listener struct {
	endpoint
	arrivals.Refusals
	slots    [wire.MaxSlots + 1]atomic.Pointer[guest] // read without a lock; the last is never used
	arrivals chan *conn
	closed   chan struct{}
	once     sync.Once
	junk     atomic.Uint64
	bare     *udp.Socket // under any DTLS
	queries  atomic.Pointer[plain.Handler]

	mu sync.Mutex // for handshakes and departures; taken after a connection's
	lobby
}

// guest is a listener's connection.
type guest struct {
	*conn
	key      requestKey
	slot     uint16
	dialect  wire.Dialect
	checksum bool
	// Under the listener's lock.
	held, open bool
	answeredAt time.Duration // or zero
}

// Listen accepts ENet connections. The address 0.0.0.0 takes IPv4 alone, and [::] both kinds.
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
	socket, err := udp.Listen(address)
	if err != nil {
		return nil, err
	}
	l := &listener{
		endpoint: endpoint{options: o, socket: socket, warnings: warnings{log: o.Log}},
		arrivals: make(chan *conn, o.MaxPeers+spareSlots), closed: make(chan struct{}), lobby: newLobby(), bare: socket,
	}
	if err := l.secure(socket); err != nil {
		_ = socket.Close()
		return nil, err
	}
	l.reader.Go(func() { l.socket.Serve(l.handle, nil) })
	return l, nil
}

func (l *listener) Addr() netip.AddrPort { return l.socket.Addr() }

func (l *listener) Junk() uint64 { return l.junk.Load() }

func (l *listener) Accept(ctx context.Context) (adapters.Conn, error) {
	return arrivals.Accept(ctx, l.arrivals, l.closed)
}

func (l *listener) Close() (err error) {
	l.once.Do(func() {
		l.mu.Lock()
		close(l.closed)
		l.mu.Unlock()
		for i := range l.slots {
			if g := l.slots[i].Load(); g != nil {
				g.abort(0, net.ErrClosed)
			}
		}
		err = l.closeSocket()
	})
	return err
}

// handle answers each sender once for a run of its datagrams.
func (l *listener) handle(datagrams []udp.Datagram) {
	out, now := outboxes.Get().(*protocol.Outbox), clock()
	defer outboxes.Put(out)
	var last *guest
	for _, d := range datagrams {
		g := l.addressee(d)
		if last != nil && g != last {
			last.answer()
		}
		if last = g; g == nil && !l.request(now, d, &out.Scratch) {
			l.stranger(d)
		} else if g != nil && !g.take(now, d.Data, &out.Scratch) {
			l.junk.Add(1)
		}
	}
	if last != nil {
		last.answer()
	}
}

// addressee finds a datagram's connection. The dialects' headers overlap, so the sender's address decides between them.
func (l *listener) addressee(d udp.Datagram) *guest {
	if len(d.Data) < 2 {
		return nil
	}
	for _, dialect := range [...]wire.Dialect{wire.Stock, wire.ZPL} {
		if g := l.slots[dialect.SlotOf(d.Data)].Load(); g != nil && g.path.Remote == d.Path.Remote && g.dialect.SlotOf(d.Data) == g.slot {
			return g
		}
	}
	return nil
}

// stranger sees each datagram that belongs to no connection and asks for none.
func (l *listener) stranger(d udp.Datagram) {
	l.refuseDTLS(d)
	if l.options.secured() || !l.passQuery(d) { // with DTLS, queries come from outside it
		l.junk.Add(1)
	}
}

// Share hands over the datagrams that are not ENet's. See plain.Share.
func (l *listener) Share(h plain.Handler) { l.queries.Store(&h) }

// passQuery keeps back DTLS handshakes, which would let a client join the host past the relay.
func (l *listener) passQuery(d udp.Datagram) bool {
	handle := l.queries.Load()
	if handle == nil || bytes.HasPrefix(d.Data, dtlsHandshake) {
		return false
	}
	(*handle)(d.Path.Remote, d.Data, l.bare.Replier(d.Path))
	return true
}
