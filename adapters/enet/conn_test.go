package enet

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"reflect"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

func TestEverythingCarriesAcross(t *testing.T) {
	large := 2 << 20
	if testing.Short() {
		large = 100_000
	}
	for _, o := range []Options{
		{}, {Compression: "range"}, {Checksum: true}, {Compression: "range", Checksum: true, MTU: 900},
		{Compression: "fastlz"}, {Dialect: "csharp", Checksum: true}, {Dialect: "zpl", Compression: "range"}, {Compression: "zlib"}, {Compression: "zstd"}, {Compression: "zstd", Checksum: true, MTU: 4096},
	} {
		t.Run(fmt.Sprint(o.settings()), func(t *testing.T) {
			o.HoldThrottle = true
			server, client := pair(t, o, o)
			if want := (adapters.Hello{Data: 0xfeedface, Channels: 255}); server.Hello() != want || client.Hello() != want {
				t.Fatalf("hellos %v and %v, want %v", server.Hello(), client.Hello(), want)
			}
			fits := server.Overhead().Payload
			for _, c := range []struct {
				size          int
				sent, arrives world.Message
			}{
				{0, world.Message{}, world.Message{}},
				{0, world.Message{Delivery: world.Sequenced}, world.Message{Delivery: world.Sequenced}},
				{0, world.Message{Delivery: world.Unsequenced}, world.Message{Delivery: world.Unsequenced}},
				{large, world.Message{Channel: 254}, world.Message{Channel: 254}},
				{fits, world.Message{Delivery: world.Sequenced, Channel: 7}, world.Message{Delivery: world.Sequenced, Channel: 7}},
				{fits, world.Message{Delivery: world.Unsequenced}, world.Message{Delivery: world.Unsequenced}},
				{fits + 1, world.Message{Delivery: world.Sequenced}, world.Message{Delivery: world.Reliable}},
				{fits, world.Message{Delivery: world.Sequenced, StaysUnreliable: true}, world.Message{Delivery: world.Sequenced}},
				{9000, world.Message{Delivery: world.Unsequenced, StaysUnreliable: true}, world.Message{Delivery: world.Sequenced, StaysUnreliable: true}},
			} {
				c.sent.Data = bytes.Repeat([]byte("state"), c.size)[:c.size]
				for _, ends := range [][2]adapters.Conn{{server, client}, {client, server}} {
					send(t, ends[0], c.sent)
					got := receive(t, ends[1], 1)[0]
					intact := bytes.Equal(got.Data, c.sent.Data)
					if got.Data = nil; !intact || !reflect.DeepEqual(got, c.arrives) {
						t.Errorf("%d bytes arrived as %+v (intact: %v), want %+v", c.size, got, intact, c.arrives)
					}
				}
			}
		})
	}
}

func TestEitherEndLowersTheMTU(t *testing.T) {
	server, _ := pair(t, Options{MTU: 700}, Options{})
	_, client := pair(t, Options{}, Options{MTU: 700})
	if s, c := server.Overhead().Payload, client.Overhead().Payload; s != 672 || c != 672 {
		t.Fatalf("payloads %d and %d, want 672", s, c)
	}
}

func TestBatchWaitsForItsOwnFlush(t *testing.T) {
	l := listening(t, Options{})
	patientClient := dialing(t, l.Addr().String(), Options{})
	waiting := accepted(t, l)
	busyClient := dialing(t, l.Addr().String(), Options{})
	busy := accepted(t, l)

	must(t, waiting.Send(numbered(0, 100, world.Reliable)))
	send(t, busy, numbered(0, 4, world.Reliable))
	receive(t, busyClient, 1)
	send(t, patientClient, numbered(0, 4, world.Reliable))
	eventually(t, "the waiting end has acknowledged", func() bool { return patientClient.Stats().Delivered == 1 })
	if got, _ := patientClient.Receive(nil); len(got) != 0 || waiting.Stats().Backlog != 100 {
		t.Fatalf("before Flush: %d messages arrived, backlog %d", len(got), waiting.Stats().Backlog)
	}
	waiting.Flush()
	receive(t, patientClient, 1)
	if backlog := waiting.Stats().Backlog; backlog != 0 {
		t.Fatalf("backlog %d after Flush", backlog)
	}
}

// With the listener held up, the message and the goodbye wait in its socket together.
func TestMessageRightBeforeAGoodbyeArrives(t *testing.T) {
	server, client := pair(t, Options{}, Options{})
	send(t, server, numbered(0, 4, world.Reliable))
	receive(t, client, 1)
	server.(*conn).change(func(time.Duration) {
		send(t, client, numbered(0, 20, world.Reliable), numbered(1, 3000, world.Reliable))
		client.Close(expired(), 42)
	})
	got, ended := untilEnded(t, server)
	wantInOrder(t, got, 2)
	if *ended != (adapters.Ended{Data: 42}) {
		t.Fatalf("ended: %v", ended)
	}
	if err := server.Send(world.Message{}); !errors.As(err, &ended) {
		t.Fatalf("Send after the end: %v", err)
	}
}

func TestBothEndsCloseWithFragmentsToDeliver(t *testing.T) {
	server, client := pair(t, Options{}, Options{})
	ctx, closed := patient(t), make(chan struct{})
	must(t, server.Send(numbered(0, 1<<20, world.Reliable)))
	must(t, client.Send(numbered(0, 1<<20, world.Reliable)))
	go func() { server.Close(ctx, 1); close(closed) }()
	client.Close(ctx, 2)
	<-closed
	must(t, ctx.Err())
}

func TestEndedConnLeavesItsSlotsNextUserAlone(t *testing.T) {
	l := listening(t, Options{MaxPeers: 1})
	first := dialing(t, l.Addr().String(), Options{})
	stale := accepted(t, l)
	must(t, stale.Send(numbered(9, 4, world.Reliable)))
	first.Close(patient(t), 0)
	_, _ = untilEnded(t, stale)

	client := dialing(t, l.Addr().String(), Options{})
	server := accepted(t, l)
	stale.Close(patient(t), 9)
	send(t, server, numbered(0, 4, world.Reliable))
	wantInOrder(t, receive(t, client, 1), 1)
}

func TestClosingTheListenerEndsItsConnections(t *testing.T) {
	l := listening(t, Options{})
	client := dialing(t, l.Addr().String(), Options{})
	server := accepted(t, l)
	must(t, l.Close())
	if _, ended := untilEnded(t, server); !errors.Is(ended, net.ErrClosed) {
		t.Errorf("server: %v", ended)
	}
	if _, ended := untilEnded(t, client); ended.Cause != nil {
		t.Errorf("client: %v", ended)
	}
	if _, err := l.Accept(patient(t)); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Accept: %v", err)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	for _, peers := range []int{1, 26, 260} {
		b.Run(fmt.Sprintf("peers=%d", peers), func(b *testing.B) {
			l := listening(b, Options{HoldThrottle: true})
			var server, client adapters.Conn
			for range peers {
				client = dialing(b, l.Addr().String(), Options{HoldThrottle: true})
				server = accepted(b, l)
			}
			ping := numbered(0, 100, world.Sequenced)
			var got []world.Message
			for b.Loop() {
				for _, ends := range [][2]adapters.Conn{{client, server}, {server, client}} {
					_ = ends[0].Send(ping)
					ends[0].Flush()
					for got = got[:0]; len(got) == 0; got, _ = ends[1].Receive(got) {
						<-ends[1].Ready()
					}
				}
			}
		})
	}
}

func TestAGoodbyeKeepsClearOfTheLastAcknowledgement(t *testing.T) {
	server, client := pair(t, Options{}, Options{})
	must(t, client.Send(numbered(0, 200_000, world.Reliable))) // more than one window, so Close has to wait
	began, closed := time.Now(), make(chan struct{})
	go func() {
		defer close(closed)
		client.Close(patient(t), 0)
	}()
	got, _ := untilEnded(t, server)
	if took := time.Since(began); len(got) != 1 || took < goodbyePause {
		t.Errorf("%d messages, and the goodbye after %v", len(got), took)
	}
	<-closed
}
