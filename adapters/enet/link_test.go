package enet

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

var blackout = netem.Link{Loss: 1}

// linkedPair connects over a link's delay, and adds its loss once the handshake is done.
func linkedPair(t *testing.T, link netem.Link, serverOptions, clientOptions Options) (server, client adapters.Conn, proxy *netem.Proxy) {
	t.Helper()
	t.Parallel()
	l := listening(t, serverOptions)
	clean := netem.Link{Delay: link.Delay}
	proxy, err := netem.NewProxy(l.Addr(), clean, clean, 1)
	must(t, err)
	t.Cleanup(proxy.Close)
	client = dialing(t, proxy.Addr().String(), clientOptions)
	server = accepted(t, l)
	eventually(t, "both ends know the round trip", func() bool {
		return min(server.Stats().RoundTrip, client.Stats().RoundTrip) > 0
	})
	proxy.Set(link, link)
	return server, client, proxy
}

func TestKickArrivesThroughBacklogAndLoss(t *testing.T) {
	server, client, _ := linkedPair(t, netem.Link{Delay: 10 * time.Millisecond, Loss: 0.05}, Options{}, Options{})
	for n := range 200 {
		must(t, server.Send(numbered(n, 2000, world.Reliable)))
	}
	server.Close(patient(t), 42)
	got, ended := untilEnded(t, client)
	wantInOrder(t, got, 200)
	if *ended != (adapters.Ended{Data: 42}) {
		t.Fatalf("ended: %v", ended)
	}
}

func TestCloseGivesUpOnADeadPeer(t *testing.T) {
	server, _, _ := linkedPair(t, blackout, Options{}, Options{})
	send(t, server, numbered(0, 100_000, world.Reliable))
	if backlog := server.Stats().Backlog; backlog < 100_000-65536 || backlog >= 100_000 {
		t.Errorf("backlog %d, want what the reliable window left behind", backlog)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	server.Close(ctx, 0)
	if _, ended := untilEnded(t, server); errors.Is(ended, protocol.ErrTimedOut) {
		t.Fatal("Close waited for ENet's timeout")
	}
}

func TestSilenceEndsWithACause(t *testing.T) {
	server, client, _ := linkedPair(t, blackout, Options{Timeout: time.Second}, Options{Timeout: time.Second})
	for _, c := range []adapters.Conn{server, client} {
		if _, ended := untilEnded(t, c); !errors.Is(ended, protocol.ErrTimedOut) {
			t.Errorf("ended: %v", ended)
		}
	}
}

func TestDeliveredIsAWatermark(t *testing.T) {
	server, client, proxy := linkedPair(t, netem.Link{}, Options{}, Options{})
	proxy.Filter(func(_ bool, datagram []byte) bool { return len(datagram) < 1000 })
	send(t, server, numbered(0, 1000, world.Reliable))
	send(t, server, world.Message{Channel: 1}, world.Message{Channel: 2})
	receive(t, client, 2)
	send(t, client, world.Message{}) // arrives behind the two acknowledgements
	receive(t, server, 1)
	if n := server.Stats().Delivered; n != 0 {
		t.Fatalf("Delivered is %d while the first message is missing", n)
	}
	proxy.Filter(nil)
	for ctx := patient(t); server.Stats().Delivered != 3; {
		select {
		case <-server.Ready():
		case <-ctx.Done():
			t.Fatalf("Delivered stays at %d, or rose without a signal", server.Stats().Delivered)
		}
	}
}

func TestOverheadAndUpkeepAccountForTheWire(t *testing.T) {
	for name, o := range map[string]Options{"plain": {}, "checksum": {Checksum: true}} {
		t.Run(name, func(t *testing.T) {
			o.HoldThrottle = true
			server, client, proxy := linkedPair(t, netem.Link{Delay: 5 * time.Millisecond, Loss: 0.05}, o, o)
			_, before := proxy.Offered()
			upkeepBefore, overhead := server.Stats().Upkeep, server.Overhead()
			random := rand.New(rand.NewPCG(3, 4))
			var predicted, reliable int
			for n := range 400 {
				size := 4 + random.IntN(300)
				if n%20 == 0 {
					pieces := (5000 + overhead.Payload - 1) / overhead.Payload
					send(t, server, numbered(n, 5000, world.Reliable))
					predicted += 5000 + pieces*(overhead.Datagram+overhead.Piece)
					reliable++
				}
				send(t, server, numbered(n, size, world.Reliable), numbered(n, size, world.Sequenced))
				predicted += overhead.Datagram + 2*(size+overhead.Message)
				reliable++
				send(t, client, numbered(n, 20, world.Reliable))
				time.Sleep(time.Millisecond)
			}
			eventually(t, "all is delivered", func() bool {
				return server.Stats().Delivered == uint64(reliable) && client.Stats().Delivered == 400
			})
			_, after := proxy.Offered()
			upkeep, wire := int(server.Stats().Upkeep-upkeepBefore), int(after-before)
			t.Logf("predicted %d + upkeep %d, wire %d", predicted, upkeep, wire)
			if math.Abs(float64(predicted+upkeep)/float64(wire)-1) > 0.02 || upkeep < wire/20 {
				t.Fail()
			}
		})
	}
}

// stepUpDelay sends an unreliable and a reliable message each way, many times, while the delay rises.
func stepUpDelay(t *testing.T, serverOptions, clientOptions Options) (worstThrottle float64, discarded uint64) {
	server, client, proxy := linkedPair(t, netem.Link{Delay: 10 * time.Millisecond}, serverOptions, clientOptions)
	const rounds = 100
	ends := []adapters.Conn{server, client}
	slow := netem.Link{Delay: 150 * time.Millisecond}
	proxy.Set(slow, slow)
	for n := range rounds {
		for _, c := range ends {
			send(t, c, numbered(n, 100, world.Sequenced), numbered(n, 4, world.Reliable))
			worstThrottle = max(worstThrottle, c.Stats().Throttle)
		}
		time.Sleep(10 * time.Millisecond)
	}
	for i, c := range ends {
		lost := c.Stats().Discarded
		discarded += lost
		receive(t, ends[1-i], 2*rounds-int(lost))
	}
	return worstThrottle, discarded
}

func TestThrottleDropsAreCounted(t *testing.T) {
	if throttle, discarded := stepUpDelay(t, Options{}, Options{}); throttle == 0 || discarded == 0 {
		t.Fatalf("throttle %.2f, %d discarded", throttle, discarded)
	}
}

func TestEitherEndHoldsBothThrottlesOpen(t *testing.T) {
	t.Parallel()
	for name, listener := range map[string]bool{"listener": true, "dialer": false} {
		t.Run(name, func(t *testing.T) {
			throttle, discarded := stepUpDelay(t, Options{HoldThrottle: listener}, Options{HoldThrottle: !listener})
			if throttle != 0 || discarded != 0 {
				t.Fatalf("throttle %.2f, %d discarded", throttle, discarded)
			}
		})
	}
}

func TestAbandonedFragmentsDoNotAddUp(t *testing.T) {
	o := Options{MaxMessageBytes: 200_000, HoldThrottle: true}
	server, client, proxy := linkedPair(t, netem.Link{}, o, o)
	full := 0
	proxy.Filter(func(_ bool, datagram []byte) bool {
		if len(datagram) < 1000 {
			return true
		}
		full++
		return full%20 == 0
	})
	large := world.Message{Data: make([]byte, 200_000), Delivery: world.Sequenced, StaysUnreliable: true}
	for n := range 3 * o.receiveLimit() / len(large.Data) {
		send(t, client, large, numbered(n, 4, world.Reliable))
		receive(t, server, 1)
	}
}

func TestMessagesStuckBehindAGapAreBounded(t *testing.T) {
	server, client, proxy := linkedPair(t, netem.Link{}, Options{MaxMessageBytes: 2000}, Options{HoldThrottle: true})
	proxy.Filter(func(_ bool, datagram []byte) bool { return len(datagram) < 1000 })
	send(t, client, numbered(0, 1200, world.Reliable))
	var err error
	eventually(t, "the connection ends", func() bool {
		for range 100 {
			_ = client.Send(world.Message{Delivery: world.Sequenced}) // refused once the connection has ended
		}
		client.Flush()
		_, err = server.Receive(nil)
		return err != nil
	})
	wantError(t, err, "out-of-order")
}
