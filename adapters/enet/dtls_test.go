package enet

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/secure"
	"snaprelay/adapters/internal/udp"
	"snaprelay/adapters/link"
	"snaprelay/internal/lab/selfsigned"
	"snaprelay/world"
)

func serving(f selfsigned.Files) Options {
	return Options{TLS: link.TLS{CertFile: f.Cert, KeyFile: f.Key}}
}

var trustingAnyone = Options{TLS: link.TLS{On: true, Insecure: true}}

// heldDial would wait for a silent host for as long as the test does.
func heldDial(t *testing.T, l adapters.Listener, o Options) error {
	ctx := adapters.OnBehalfOf(patient(t), adapters.Caller{Held: true})
	c, err := Dialer(l.Addr().String(), o)(ctx, adapters.Hello{Channels: 1})
	if err == nil {
		c.Close(context.Background(), 0)
	}
	must(t, ctx.Err())
	return err
}

func TestADialerTrustsWhomItIsTold(t *testing.T) {
	ours, other := selfsigned.For(t, "game.test"), selfsigned.For(t, "game.test")
	l := listening(t, serving(ours))
	for name, c := range map[string]struct {
		tls  link.TLS
		want string
	}{
		"the file and the name":     {tls: link.TLS{CAFile: ours.Cert, ServerName: "game.test"}},
		"the fingerprint":           {tls: link.TLS{Fingerprint: strings.ToUpper(ours.Fingerprint)}},
		"anyone":                    {tls: link.TLS{Insecure: true}},
		"the system's roots":        {link.TLS{ServerName: "game.test"}, "(it has " + ours.Fingerprint},
		"another file":              {link.TLS{CAFile: other.Cert, ServerName: "game.test"}, "certificate is not trusted"},
		"the address as its name":   {link.TLS{CAFile: ours.Cert}, `is for ["game.test"], and not for "127.0.0.1"`},
		"a subject beside the name": {link.TLS{CAFile: ours.Cert, ServerName: "test"}, "tls_server_name"},
		"another fingerprint":       {link.TLS{Fingerprint: other.Fingerprint, Insecure: true}, "is not tls_fingerprint"},
		"a file of no certificates": {link.TLS{CAFile: ours.Key}, "holds no PEM certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			c.tls.On = true
			if err := heldDial(t, l, Options{TLS: c.tls}); c.want == "" {
				must(t, err)
			} else {
				wantError(t, err, c.want)
			}
		})
	}
}

func TestDTLSAtOneEndIsNamedAtBoth(t *testing.T) {
	for name, c := range map[string]struct {
		listener, dialer Options
		err, logged      string
	}{
		"the listener's": {serving(selfsigned.For(t, "a")), Options{}, errHostHasDTLS.Error(), "it does not use DTLS, and this listener has tls"},
		"the dialer's":   {Options{}, trustingAnyone, "the host does not speak DTLS", "it uses DTLS, and this listener has no tls"},
	} {
		t.Run(name, func(t *testing.T) {
			var log logBook
			c.listener.Log = zerolog.New(&log)
			wantError(t, heldDial(t, listening(t, c.listener), c.dialer), c.err)
			if log.count(c.logged) != 1 {
				t.Errorf("the log has %s", &log.text)
			}
		})
	}
}

func TestAPlainHostThatIgnoresHellosIsNamed(t *testing.T) {
	plain, err := udp.Listen("127.0.0.1:0")
	must(t, err)
	o, err := Options{}.complete()
	must(t, err)
	l := &listener{endpoint: endpoint{options: o, socket: plain}, arrivals: make(chan *conn, 8), closed: make(chan struct{}), lobby: newLobby()}
	l.reader.Go(func() {
		plain.Serve(func(all []udp.Datagram) {
			l.handle(slices.DeleteFunc(all, func(d udp.Datagram) bool { return secure.IsHello(d.Data) }))
		}, nil)
	})
	defer l.Close()
	wantError(t, heldDial(t, l, trustingAnyone), errHostIsPlain.Error())
	if len(l.arrivals) > 0 {
		t.Error("the host's game saw the probe")
	}
}

func TestRecordsCountAsOverheadAndLeaveTheMTUAlone(t *testing.T) {
	plain, _ := pair(t, Options{}, Options{MTU: 4096})
	o := trustingAnyone
	o.MTU = 4096
	server, client := pair(t, serving(selfsigned.For(t, "a")), o)
	want := plain.Overhead()
	want.Datagram += 37
	if server.Overhead() != want || client.Overhead() != want {
		t.Errorf("got %+v and %+v, want %+v", server.Overhead(), client.Overhead(), want)
	}
	send(t, client, numbered(0, 20_000, world.Reliable))
	wantInOrder(t, receive(t, server, 1), 1)
}

func TestDTLSAnswersFromTheAddressThatWasDialed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a second loopback address")
	}
	l, err := Listen("0.0.0.0:0", serving(selfsigned.For(t, "a")))
	must(t, err)
	defer l.Close()
	client := dialing(t, fmt.Sprintf("127.0.0.2:%d", l.Addr().Port()), trustingAnyone)
	send(t, accepted(t, l), numbered(0, 4, world.Reliable))
	wantInOrder(t, receive(t, client, 1), 1)
}
