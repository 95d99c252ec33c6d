package enet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/secure"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/adapters/internal/udp"
)

const (
	// Other dialects are tried after dialectsAfter. Other settings wait until the first resend, at 500 ms,
	// could have been answered nearby. Both are repeated, at intervals that double from diagnoseAfter.
	dialectsAfter, diagnoseAfter = 200 * time.Millisecond, 600 * time.Millisecond
	// warnAfter is when the log hears of a host that a held player is still waiting for.
	warnAfter = 2 * time.Second
	// dialLimit is for a caller who is not held, and so cannot wait for long.
	dialLimit = 8 * time.Second

	silence = "no answer: the host is down, full or behind a firewall, or its compression or checksum differs, or only one end has tls"
)

var errDown = fmt.Errorf("the host is down: nothing listens on that port (%w)", syscall.ECONNREFUSED)

// hosts has a *remembered for each address that has been dialed. They come from the config, so they are few.
var hosts sync.Map

type remembered struct {
	mu       sync.Mutex
	dialect  string // that last answered
	warnings warnings
}

// Dialer returns a dialer for the ENet host at an address or name. Every connection has a socket of its own.
// A dial gives up after eight seconds, or as soon as it knows why it cannot succeed, unless its adapters.Caller is held.
func Dialer(address string, o Options) adapters.Dialer {
	return func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
		c, err := dial(ctx, address, hello, o.expecting(address))
		if err != nil {
			return nil, fmt.Errorf("connect to ENet host %s: %w", address, err)
		}
		return c, nil
	}
}

func dial(ctx context.Context, address string, hello adapters.Hello, o Options) (*conn, error) {
	o, err := o.complete()
	if err != nil {
		return nil, err
	}
	if hello.Channels < 1 || hello.Channels > wire.MaxChannels {
		return nil, fmt.Errorf("channel count %d is outside 1 to %d", hello.Channels, wire.MaxChannels)
	}
	caller := adapters.CallerOf(ctx)
	if !caller.Held {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, dialLimit)
		defer cancel()
	}
	targets, err := udp.Resolve(ctx, address)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	host, _ := hosts.LoadOrStore(address, new(remembered))
	for i := 0; ; i++ {
		a := &attempt{host: host.(*remembered), caller: caller, failure: make(chan error, 1), answered: make(chan struct{})}
		if err = a.begin(targets[i%len(targets)], hello, o); err == nil {
			if err = a.await(ctx, len(targets) > 1); err == nil {
				return a.conn, nil
			}
			a.abort(0, err)
			_ = a.closeSocket() // nothing is left to lose
		}
		// A name's other addresses are tried when one is out of reach.
		if a.conn != nil && !errors.Is(err, errDown) || i+1 >= len(targets) && (!caller.Held || len(targets) == 1) {
			return nil, err
		}
		if (i+1)%len(targets) == 0 && !a.pause(ctx, o, err) {
			return nil, err
		}
	}
}

// attempt is one handshake on a socket of its own.
type attempt struct {
	*conn
	host     *remembered
	caller   adapters.Caller
	failure  chan error // holds the first one
	answered chan struct{}
	once     sync.Once
	plain    *plainProbe // with DTLS
}

func (a *attempt) begin(target netip.AddrPort, hello adapters.Hello, o Options) error {
	var source netip.Addr
	if target.Addr().IsLoopback() && target.Addr().Is4() == o.Source.Is4() {
		source = o.Source
	}
	plain, err := udp.Dial(target, source)
	if err != nil {
		return err
	}
	socket, err := a.secure(plain, target, o)
	if err != nil {
		_ = plain.Close()
		return err
	}
	format, terms := o.settings(), o.ownTerms(a.caller.Terms)
	terms.Channels, terms.MTU = hello.Channels, min(max(cmp.Or(terms.MTU, defaultMTU), wire.MinMTU), wire.MaxMTU)
	if theirs := a.caller.Terms.Format; o.Detect && theirs.Compression != "" {
		format.Codec, format.Checksum = named[wire.Codec](wire.CodecNames, theirs.Compression), theirs.Checksum
	}
	if o.Dialect == anyDialect {
		a.host.mu.Lock()
		format.Dialect = named[wire.Dialect](wire.DialectNames, cmp.Or(a.host.dialect, a.caller.Terms.Format.Dialect))
		a.host.mu.Unlock()
	}
	var id wire.ConnectID
	_, _ = rand.Read(id[:]) // it never fails
	e := &endpoint{options: o, socket: socket, warnings: warnings{log: o.Log}}
	a.conn = newConn(e, udp.Path{Remote: target}, protocol.Call(clock(), o.peerConfig(), format, id, hello.Data, terms), func(protocol.State) {
		a.once.Do(func() { close(a.answered) })
	})
	a.ownsSocket = true
	a.reader.Go(func() { a.socket.Serve(a.handle, func() { a.fail(errDown) }) })
	if !o.secured() {
		a.answer()
	}
	return nil
}

func (a *attempt) fail(err error) {
	select {
	case a.failure <- err:
	default:
	}
}

// await returns once the host has answered. With others to try, it does not wait for a host that is down.
func (a *attempt) await(ctx context.Context, others bool) error {
	cause, interval := errors.New(silence), diagnoseAfter
	dialects, trials, warning := time.After(dialectsAfter), time.After(interval), time.After(warnAfter)
	for {
		select {
		case <-a.answered:
			return a.conclude()
		case cause = <-a.failure:
			if !a.caller.Held || others {
				return cause
			}
		case <-dialects:
			a.tryOtherFormats(false)
		case <-trials:
			a.tryOtherFormats(true)
			a.tryOtherKind()
			interval = min(2*interval, dialLimit/2)
			trials = time.After(interval)
		case <-warning:
			a.warnOfWait(a.options, cause)
		case <-ctx.Done():
			return fmt.Errorf("%w (%w)", cause, ctx.Err())
		}
	}
}

// pause reports whether there is time for another round of a name's addresses.
func (a *attempt) pause(ctx context.Context, o Options, cause error) bool {
	a.warnOfWait(o, cause)
	select {
	case <-time.After(diagnoseAfter):
		return true
	case <-ctx.Done():
		return false
	}
}

func (a *attempt) warnOfWait(o Options, cause error) {
	if a.caller.Held {
		a.host.warnings.warnTo(o.Log, "a player is waiting for the host", func(e *zerolog.Event) { e.Err(cause) })
	}
}

// conclude follows the end of the call, which is an answer or a refusal.
func (a *attempt) conclude() error {
	if _, err := a.Receive(nil); err != nil {
		if ended, _ := errors.AsType[*adapters.Ended](err); ended.Cause != nil {
			return ended.Cause
		}
		return fmt.Errorf("it refused the connection, as a full or closing relay does: %w", err)
	}
	a.host.mu.Lock()
	a.host.dialect = a.Terms().Format.Dialect
	a.host.mu.Unlock()
	if !a.caller.Held {
		a.Declare(a.caller.Terms)
	}
	return nil
}

func (a *attempt) handle(datagrams []udp.Datagram) {
	out, now := outboxes.Get().(*protocol.Outbox), clock()
	defer outboxes.Put(out)
	for _, d := range datagrams {
		select {
		case <-a.answered:
		default:
			if secure.AnswersHello(d.Data) {
				a.abort(0, errHostHasDTLS)
			}
			a.takeAnswer(now, d.Data, &out.Scratch)
		}
		a.take(now, d.Data, &out.Scratch)
	}
	a.answer()
}
