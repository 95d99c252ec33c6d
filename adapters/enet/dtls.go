package enet

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/secure"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/adapters/internal/certs"
	"snaprelay/adapters/internal/udp"
)

const (
	// dtlsPatience covers the gaps between a stock client's first five requests.
	dtlsPatience = 15 * time.Second
	// dtlsLinger lets a client connect again without a new handshake.
	dtlsLinger = 2 * time.Second
)

var (
	errHostHasDTLS = errors.New("the host uses DTLS, and this link has no tls")
	errHostIsPlain = errors.New("the host speaks plain ENet, and this link has tls")
)

func (o Options) secured() bool { return o.TLS.On || o.TLS.CertFile != "" || o.TLS.KeyFile != "" }

// secure puts DTLS over a listener's socket, if the options ask for it.
func (l *listener) secure(plain *udp.Socket) error {
	if !l.options.secured() {
		return nil
	}
	certificate, err := certs.Load(l.options.TLS.CertFile, l.options.TLS.KeyFile, l.options.Log)
	if err != nil {
		return err
	}
	l.socket, err = secure.NewServer(plain, secure.ServerConfig{
		Certificate: certificate, MaxAssociations: l.options.MaxPeers + spareSlots, Patience: dtlsPatience, Linger: dtlsLinger,
		InUse: l.remotes, Stray: l.outsideDTLS,
		Failed: func(from netip.AddrPort, err error) {
			l.Refused(adapters.RefusedTLS, from)
			l.warnings.warn("a client's DTLS handshake failed: it may not trust this listener's certificate",
				func(e *zerolog.Event) { e.Stringer("from", from).Err(err) })
		},
	})
	return err
}

func (l *listener) remotes() map[netip.AddrPort]bool {
	all := map[netip.AddrPort]bool{}
	for i := range l.slots {
		if g := l.slots[i].Load(); g != nil {
			all[g.path.Remote] = true
		}
	}
	return all
}

func (l *listener) outsideDTLS(d udp.Datagram) {
	out := outboxes.Get().(*protocol.Outbox)
	defer outboxes.Put(out)
	request, ok := wire.SniffRequest(d.Data, &out.Scratch)
	if !ok && l.passQuery(d) {
		return
	}
	if ok && request.Command.Kind == wire.Connect && request.Command.Offer.Slot != protocol.CallersSlot(request.Format.Dialect, true) {
		l.RefusedOnce(adapters.RefusedTLS, d.Path.Remote, request.Command.Offer.ID)
		l.warnings.warn("a client cannot connect: it does not use DTLS, and this listener has tls",
			func(e *zerolog.Event) { e.Stringer("from", d.Path.Remote) })
	}
	l.junk.Add(1)
}

// dtlsHandshake starts a DTLS record of the kind that opens an association.
var dtlsHandshake = []byte{0x16, 0xfe}

// refuseDTLS tells the log and the client that this listener has none. A probe comes from a plain dialer that is kept waiting.
func (l *listener) refuseDTLS(d udp.Datagram) {
	if l.options.secured() || !bytes.HasPrefix(d.Data, dtlsHandshake) || bytes.Equal(d.Data, secure.Probe) {
		return
	}
	l.warnings.warn("a client cannot connect: it uses DTLS, and this listener has no tls",
		func(e *zerolog.Event) { e.Stringer("from", d.Path.Remote) })
	if secure.IsHello(d.Data) {
		l.RefusedOnce(adapters.RefusedTLS, d.Path.Remote, wire.ConnectID{})
		l.socket.Write(d.Path, [][]byte{secure.Refusal})
	}
}

// expecting makes the host of an address the name to find in its certificate, unless the options give one.
func (o Options) expecting(address string) Options {
	host, _, _ := net.SplitHostPort(address) // the dial reports a bad address
	o.TLS.ServerName = cmp.Or(o.TLS.ServerName, host)
	return o
}

func (o Options) trust() (t secure.Trust, err error) {
	t = secure.Trust{Name: o.TLS.ServerName, Anyone: o.TLS.Insecure}
	if o.TLS.Fingerprint != "" {
		if t.Fingerprint, err = fingerprint.Parse(o.TLS.Fingerprint); err != nil {
			return t, fmt.Errorf("the fingerprint %w", err)
		}
	}
	if o.TLS.CAFile != "" {
		t.Roots, err = certs.Pool(o.TLS.CAFile)
	}
	return t, err
}

// secure returns an attempt's socket, with DTLS if the options ask for it. The first request then follows the handshake at once.
func (a *attempt) secure(plain *udp.Socket, target netip.AddrPort, o Options) (socket, error) {
	if !o.secured() {
		return plain, nil
	}
	trust, err := o.trust()
	if err != nil {
		return nil, err
	}
	a.plain = newPlainProbe(plain, o)
	return secure.NewClient(plain, target, secure.ClientConfig{
		Trust: trust,
		Done: func(err error) {
			if err != nil {
				a.abort(0, err)
			} else {
				a.answer()
			}
		},
		Plain: func(datagram []byte) {
			if a.plain.answeredBy(datagram) {
				a.abort(0, errHostIsPlain)
			}
		},
	})
}

// tryOtherKind asks a silent host in the clear if the link has DTLS, and with DTLS if not. An answer only ever ends the attempt.
func (a *attempt) tryOtherKind() {
	if client, ok := a.socket.(*secure.Client); !ok {
		a.socket.Write(a.path, [][]byte{secure.Probe})
	} else if !client.Heard() {
		a.plain.ask()
	}
}

// plainProbe is a request of its own, so that nothing of the player's is sent in the clear.
type plainProbe struct {
	socket *udp.Socket
	mu     sync.Mutex
	peer   *protocol.Peer
}

func newPlainProbe(plain *udp.Socket, o Options) *plainProbe {
	var id wire.ConnectID
	_, _ = rand.Read(id[:]) // it never fails
	terms := o.ownTerms(adapters.Terms{})
	terms.Channels, terms.MTU = 1, defaultMTU
	return &plainProbe{socket: plain, peer: protocol.Call(clock(), o.peerConfig(), o.settings(), id, 0, terms)}
}

func (p *plainProbe) ask() {
	p.send(func(out *protocol.Outbox) {
		for dialect := range wire.Dialect(len(wire.DialectNames)) {
			for _, checksum := range []bool{false, true} {
				p.peer.EmitRequest(clock(), out, wire.Format{Dialect: dialect, Checksum: checksum})
			}
		}
	})
}

// answeredBy also frees the slot that the host has set aside, before its game sees anybody.
func (p *plainProbe) answeredBy(datagram []byte) (answered bool) {
	p.send(func(out *protocol.Outbox) {
		var answer wire.Greeting
		answer, answered = wire.SniffAnswer(datagram, p.peer.ID(), &out.Scratch, func(d wire.Dialect, slot uint16) bool {
			return slot == protocol.CallersSlot(d, true)
		})
		if answered && p.peer.State() == protocol.Calling {
			p.peer.SetFormat(answer.Format)
			_, _ = p.peer.Receive(clock(), datagram, &out.Scratch, nil)
			p.peer.Abort(0, errHostIsPlain)
			p.peer.Emit(clock(), out)
		}
	})
	return answered
}

func (p *plainProbe) send(fill func(*protocol.Outbox)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	out := outboxes.Get().(*protocol.Outbox)
	defer outboxes.Put(out)
	fill(out)
	p.socket.Write(udp.Path{}, out.Datagrams)
	out.Reset()
}
