package enet

import (
	"fmt"
	"net"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

// strictHost reads one format only, as a real library does. It returns its address, and the format of each caller's first request.
func strictHost(t *testing.T, format wire.Format) (string, <-chan wire.Format) {
	t.Helper()
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	firsts, done := make(chan wire.Format, 16), make(chan struct{})
	t.Cleanup(func() {
		must(t, socket.Close())
		<-done
		hosts.Delete(socket.LocalAddr().String())
	})
	go func() {
		defer close(done)
		seen, out, room := map[wire.ConnectID]bool{}, new(protocol.Outbox), make([]byte, wire.MaxMTU)
		for {
			n, from, err := socket.ReadFromUDPAddrPort(room)
			if err != nil {
				return
			}
			request, ok := wire.SniffRequest(room[:n], &out.Scratch)
			if id := request.Command.Offer.ID; ok && request.Command.Kind == wire.Connect && !seen[id] {
				seen[id] = true
				firsts <- request.Format
			}
			if ok && request.Command.Kind == wire.Connect && request.Format == format {
				peer := protocol.Hold(0, protocol.Config{}, format, 5, &request.Command, n)
				peer.Declare(0, protocol.Terms{})
				peer.Emit(0, out)
				_, _ = socket.WriteToUDPAddrPort(out.Datagrams[0], from) // the caller asks again
				out.Reset()
			}
		}
	}()
	return socket.LocalAddr().String(), firsts
}

func formatOf(c adapters.Conn) adapters.Format { return c.(adapters.Negotiator).Terms().Format }

func TestAutoFindsTheHostsDialectAndRemembersIt(t *testing.T) {
	for i, name := range wire.DialectNames {
		for _, checksum := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", checksum), func(t *testing.T) {
				t.Parallel()
				format := wire.Format{Dialect: wire.Dialect(i), Checksum: checksum}
				address, firsts := strictHost(t, format)
				for _, wantFirst := range []wire.Dialect{wire.Stock, format.Dialect} {
					c := dialing(t, address, Options{Checksum: checksum})
					terms := c.(adapters.Negotiator).Terms()
					if first := <-firsts; first.Dialect != wantFirst || terms.Format.Dialect != name || terms.MTU > format.Dialect.LargestMTU() {
						t.Errorf("it began with %v, want %v, and agreed on %+v", first.Dialect, wantFirst, terms)
					}
				}
			})
		}
	}
}

func wantBothWays(t *testing.T, server, client adapters.Conn) {
	t.Helper()
	for _, ends := range [][2]adapters.Conn{{client, server}, {server, client}} {
		send(t, ends[0], numbered(0, 5000, world.Reliable))
		wantInOrder(t, receive(t, ends[1], 1), 1)
	}
}

func TestOneListenerTakesEveryDialect(t *testing.T) {
	l := listening(t, Options{Checksum: true})
	for _, name := range wire.DialectNames {
		client := dialing(t, l.Addr().String(), Options{Dialect: name, Checksum: true})
		server := accepted(t, l)
		if wantBothWays(t, server, client); formatOf(server).Dialect != name {
			t.Errorf("%s is taken for %+v", name, formatOf(server))
		}
	}
}

func TestEitherEndDetectsTheOthersFormat(t *testing.T) {
	for _, codec := range wire.CodecNames {
		for _, checksum := range []bool{false, true} {
			set, detect := Options{Compression: codec, Checksum: checksum, Timeout: 5 * time.Second}, Options{Detect: true}
			for role, options := range map[string][2]Options{"listener": {detect, set}, "dialer": {set, detect}} {
				t.Run(fmt.Sprint(role, " ", codec, " ", checksum), func(t *testing.T) {
					t.Parallel()
					server, client := pair(t, options[0], options[1])
					wantBothWays(t, server, client)
					if want := (adapters.Format{Dialect: "stock", Compression: codec, Checksum: checksum}); formatOf(server) != want || formatOf(client) != want {
						t.Errorf("the listener has %+v and the dialer %+v", formatOf(server), formatOf(client))
					}
				})
			}
		}
	}
}
