package gns

import (
	"bytes"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/lab/gnspeer"
	"snaprelay/world"
)

func expectCrosses(t *testing.T, from, to end, m world.Message) {
	t.Helper()
	from.send(m)
	if got := to.next(); !bytes.Equal(got.Data, m.Data) || got.Channel != m.Channel || got.Delivery != m.Delivery {
		t.Fatalf("%d bytes on channel %d in mode %d arrived as %d on %d in mode %d", len(m.Data), m.Channel, m.Delivery, len(got.Data), got.Channel, got.Delivery)
	}
}

func TestEveryPairingCarriesLanesReliabilityAndReasons(t *testing.T) {
	gnspeer.Require(t)
	for _, c := range []struct{ host, listener, scheme string }{
		{"gns", "gns", ""}, {"gns", "enet", ""}, {"enet", "gns", ""}, {"gns", "webrtc", "http"}, {"gns", "gns", "gns"},
	} {
		t.Run(c.host+" host, "+c.listener+" listener "+c.scheme, func(t *testing.T) {
			t.Parallel()
			var address netip.AddrPort
			var accept func() end
			if c.host == "gns" {
				peer := gnspeer.Start(t)
				address, accept = peer.Listen(), func() end { peer.Await("connect", 0); return &gnsEnd{Peer: peer} }
			} else {
				at, next := enetHost(t)
				address, accept = at, func() end { return next() }
			}
			address = relay(t, c.host, address, c.listener, "")
			if c.scheme != "" {
				_, address = start(t, "connect", "--relay", c.scheme+"://"+address.String(), "--listen", "127.0.0.1:0")
			}
			var client end
			if c.listener == "gns" && c.scheme == "" {
				client = &gnsEnd{Peer: gnspeer.Join(t, address)}
			} else {
				client = enetClient(t, address, adapters.Hello{Channels: 8})
			}
			host := accept()
			for lane := range uint8(8) {
				for _, m := range []world.Message{
					{Data: bytes.Repeat([]byte{lane}, 1+5000*int(lane)), Channel: lane},
					{Data: bytes.Repeat([]byte{lane}, 1+400*int(lane)), Channel: lane, Delivery: world.Unsequenced, StaysUnreliable: true},
				} {
					if len(m.Data) > 1000 && m.Delivery != world.Reliable && (c.host != "gns" || c.listener != "gns" || c.scheme != "") {
						m.Data = m.Data[:1000] // ENet has no unsequenced pieces
					}
					expectCrosses(t, client, host, m)
					expectCrosses(t, host, client, m)
				}
			}
			if c.listener != "gns" {
				host, client = client, host
			}
			host.send(world.Message{Data: []byte("last words")})
			host.close(2042)
			if last, reason := client.next(), client.reason(); string(last.Data) != "last words" || reason != 2042 {
				t.Errorf("the end came with %q and reason %d", last.Data, reason)
			}
		})
	}
}

func TestBetweenRelaysNothingOfENetIsLost(t *testing.T) {
	gnspeer.Require(t)
	t.Parallel()
	for _, listener := range []string{"gns", "gns, output: frames"} {
		address, accept := enetHost(t)
		rest := ""
		if listener != "gns" {
			rest = game
		}
		_, address = start(t, "connect", "--relay", "gns://"+relay(t, "enet", address, listener+", send_rate: 768KiB/s", rest).String(), "--listen", "127.0.0.1:0")
		hello := adapters.Hello{Data: 0xfeedface, Channels: 200}
		client, host := enetClient(t, address, hello), accept()
		if host.Hello() != hello {
			t.Errorf("the host is greeted with %+v", host.Hello())
		}
		for _, mode := range []world.Delivery{world.Reliable, world.Sequenced, world.Unsequenced} {
			expectCrosses(t, client, host, world.Message{Data: []byte("up"), Channel: 199, Delivery: mode})
			expectCrosses(t, host, client, world.Message{Data: []byte("down"), Channel: 77, Delivery: mode})
		}
		expectCrosses(t, host, client, world.Message{Data: bytes.Repeat([]byte("level"), 120_000)})
		if host.close(0xdeadbeef); client.reason() != 0xdeadbeef {
			t.Errorf("the client is told %#x", client.reason())
		}
	}
}

func TestARequestIsHeldUntilTheHostHasAnswered(t *testing.T) {
	t.Parallel()
	host, client := gnspeer.Start(t), gnspeer.Start(t)
	host.Do("hold")
	address := relay(t, "gns", host.Listen(), "gns", "")
	for conn, answer := range []string{"close 0 2001 the server is full", "accept 1"} {
		client.Do("connect %v", address)
		host.Await("request", conn)
		time.Sleep(200 * time.Millisecond)
		if _, early := client.Find("connect", conn); early {
			t.Fatal("the client was accepted before the host answered")
		}
		host.Do("%s", answer)
	}
	client.Await("connect", 1)
	client.Do("close 1 1777 time for bed")
	if refusal, goodbye := client.Await("disconnect", 0).Text, host.Await("disconnect", 1).Text; refusal != "2001 the server is full" || goodbye != "1777 time for bed" {
		t.Errorf("the client was refused with %q, and the host told %q", refusal, goodbye)
	}
}

func TestANinthChannelIsExplained(t *testing.T) {
	t.Parallel()
	p, address := start(t, "run", "--config", config(t, "gns", gnspeer.Start(t).Listen(), "enet", ""))
	enetClient(t, address, adapters.Hello{Channels: 9}).send(world.Message{Data: []byte("x"), Channel: 8})
	p.Await("channel 8", "only lanes 0 to 7")
}

func TestAGameIsRecorded(t *testing.T) {
	t.Parallel()
	host, file := gnspeer.Start(t), filepath.Join(t.TempDir(), "game.rec")
	p, address := start(t, "record", "--out", file, "--config", config(t, "gns", host.Listen(), "gns", ""))
	client, server := &gnsEnd{Peer: gnspeer.Join(t, address)}, &gnsEnd{Peer: host}
	expectCrosses(t, client, server, world.Message{Data: []byte("from the player"), Channel: 3})
	expectCrosses(t, server, client, world.Message{Data: []byte("from the host"), Delivery: world.Unsequenced})
	p.Stop(os.Interrupt)
	client.Await("disconnect", 0)
	recorded, err := os.ReadFile(file)
	if text := string(recorded); err != nil || !strings.Contains(text, "from the player") || !strings.Contains(text, "from the host") {
		t.Errorf("the recording is %q, %v", recorded, err)
	}
}
