package enet

import (
	"errors"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/world"
)

func TestBadOptionsAreNamed(t *testing.T) {
	for words, o := range map[string]Options{
		`compression "lz4"`:     {Compression: "lz4"},
		"MTU 100":               {MTU: 100},
		"peer limit 5000":       {MaxPeers: 5000},
		"message size limit -1": {MaxMessageBytes: -1},
	} {
		_, err := Listen("127.0.0.1:0", o)
		wantError(t, err, words)
		_, err = Dialer(listening(t, Options{}).Addr().String(), o)(patient(t), adapters.Hello{Channels: 1})
		wantError(t, err, words)
	}
	_, err := Dialer(listening(t, Options{}).Addr().String(), Options{})(patient(t), adapters.Hello{})
	wantError(t, err, "channel count 0")
}

func TestUnsendable(t *testing.T) {
	server, _ := pair(t, Options{}, Options{})
	for _, m := range []world.Message{{Channel: 255}, {Data: make([]byte, 32<<20+1)}} {
		if err := server.Send(m); !errors.Is(err, adapters.ErrUnsendable) {
			t.Errorf("%d bytes on channel %d: %v", len(m.Data), m.Channel, err)
		}
	}
}

func TestFullListenerRefusesAndLogsOnce(t *testing.T) {
	var log logBook
	l := listening(t, Options{MaxPeers: 1, Log: zerolog.New(&log)})
	client := dialing(t, l.Addr().String(), Options{})
	server := accepted(t, l)
	for range 5 {
		_, err := Dialer(l.Addr().String(), Options{})(patient(t), adapters.Hello{Channels: 1})
		wantError(t, err, "refused the connection")
	}
	if n := log.count("listener is full"); n != 1 {
		t.Fatalf("%d log lines, want 1", n)
	}
	send(t, client, numbered(0, 4, world.Reliable))
	receive(t, server, 1)
}

func TestOversizedMessageEndsItsConnection(t *testing.T) {
	for _, limit := range []int{100, 100_000} {
		server, client := pair(t, Options{MaxMessageBytes: limit}, Options{})
		send(t, server, numbered(0, 2*limit, world.Reliable))
		receive(t, client, 1)
		send(t, client, numbered(0, limit, world.Reliable))
		receive(t, server, 1)
		send(t, client, numbered(1, limit+1, world.Reliable))
		got, ended := untilEnded(t, server)
		wantInOrder(t, got, 0)
		wantError(t, ended, "over the limit")
	}
}

func TestRefusedSendsAreRetriedInOrder(t *testing.T) {
	server, client := pair(t, Options{}, Options{})
	const count = 300
	var got []world.Message
	refusals := 0
	for n, deadline := 0, patient(t); n < count; {
		err := server.Send(numbered(n, []int{100_000, 50}[n%2], world.Reliable))
		if !errors.Is(err, adapters.ErrFull) {
			must(t, err)
			n++
			continue
		}
		refusals++
		if backlog := server.Stats().Backlog; backlog > 8<<20+100_000 {
			t.Fatalf("backlog %d", backlog)
		}
		server.Flush()
		select {
		case <-server.Ready():
		case <-deadline.Done():
			t.Fatal("no signal to retry")
		}
		got, _ = client.Receive(got)
	}
	server.Flush()
	wantInOrder(t, append(got, receive(t, client, count-len(got))...), count)
	if refusals == 0 {
		t.Fatal("nothing was refused")
	}
}

func TestStalledReaderIsBoundedAndAlone(t *testing.T) {
	var log logBook
	o := Options{MaxMessageBytes: 100_000, HoldThrottle: true, Log: zerolog.New(&log)}
	l := listening(t, o)
	flooder := dialing(t, l.Addr().String(), Options{})
	stalled := accepted(t, l)
	client := dialing(t, l.Addr().String(), Options{})
	server := accepted(t, l)

	eventually(t, "unreliable messages are dropped", func() bool {
		for range 50 {
			send(t, flooder, numbered(0, 1200, world.Unsequenced))
		}
		return log.count("dropping unreliable") == 1
	})
	if stalled.Stats().Discarded == 0 || server.Stats().Discarded != 0 {
		t.Errorf("Discarded is %d at the stalled end and %d beside it", stalled.Stats().Discarded, server.Stats().Discarded)
	}
	for n := range 50 {
		_ = flooder.Send(numbered(n, 100_000, world.Reliable)) // refused once the connection has ended
		flooder.Flush()
		send(t, client, numbered(n, 4, world.Reliable))
	}
	_, _ = untilEnded(t, flooder)
	wantInOrder(t, receive(t, server, 50), 50)

	got, ended := untilEnded(t, stalled)
	wantError(t, ended, "were not read")
	var reliable []world.Message
	total := 0
	for _, m := range got {
		if total += len(m.Data); m.Delivery == world.Reliable {
			reliable = append(reliable, m)
		}
	}
	if total > o.receiveLimit() || len(reliable) == 0 {
		t.Fatalf("%d bytes were buffered, with %d reliable messages", total, len(reliable))
	}
	wantInOrder(t, reliable, len(reliable))
}

func TestJunkIsSurvivedQuietly(t *testing.T) {
	var log logBook
	o := Options{Compression: "range", Log: zerolog.New(&log)}
	l := listening(t, o)
	client := dialing(t, l.Addr().String(), o)
	server := accepted(t, l)
	socket, err := net.Dial("udp4", l.Addr().String())
	must(t, err)
	defer func() { must(t, socket.Close()) }()

	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for n := range 50 {
		for range 40 {
			junk := make([]byte, []int{0, 1, 3, 40, 52, 56, 1400, 5000}[random.IntN(8)])
			_, _ = source.Read(junk)
			copy(junk, [][]byte{nil, {0x8f, 0xff, 0, 0, 0x82, 0xff}, {0xcf, 0xff}, {0x80, 0}}[random.IntN(4)])
			_, err = socket.Write(junk)
			must(t, err)
		}
		send(t, client, numbered(n, 4, world.Reliable))
		receive(t, server, 1)
	}
	if lines := log.count("\n"); lines > 4 {
		t.Fatalf("%d log lines", lines)
	}
}
