package webrtc_test

import (
	"sync/atomic"
	"testing"
	"time"

	"snaprelay/adapters/webrtc"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

func TestALongPathWithoutLossHasFewResends(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 15 s")
	}
	t.Parallel()
	const size = 1000
	for name, c := range map[string]struct {
		roundTrip, gap time.Duration
		bursts, each   int
	}{
		"a stream":        {600 * time.Millisecond, 25 * time.Millisecond, 200, 1},
		"a download":      {600 * time.Millisecond, 0, 1, 400},
		"bursts":          {600 * time.Millisecond, 1100 * time.Millisecond, 5, 41},
		"beyond a second": {1100 * time.Millisecond, 10 * time.Millisecond, 300, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for range 3 { // a machine that stalls runs the timeout out too
				_, server, proxy := linked(t, webrtc.Options{}, netem.Link{Delay: c.roundTrip / 2})
				early := uint64(0)
				for ; c.roundTrip > time.Second && early < 2; early++ { // until it has measured the path, SCTP waits one second
					send(t, server, world.Message{})
					eventually(t, "a first message", func() bool { return server.Stats().Delivered > early })
				}
				var crossed atomic.Int64
				proxy.Filter(func(toClient bool, datagram []byte) bool {
					if toClient && len(datagram) > size {
						crossed.Add(1)
					}
					return true
				})
				for range c.bursts {
					for range c.each {
						send(t, server, world.Message{Data: make([]byte, size)})
					}
					time.Sleep(c.gap)
				}
				sent := c.bursts * c.each
				eventually(t, "delivery", func() bool { return server.Stats().Delivered == early+uint64(sent) })
				resent := int(crossed.Load()) - sent
				if t.Logf("%d of %d were resent", resent, sent); resent*50 < sent {
					return
				}
			}
			t.Error("2% or more were resent each time")
		})
	}
}

// A timeout that doubled freely from 300 ms would run out after 4.5 s, and then after 9.3 s.
func TestAShortPathRecoversSoonAfterAnOutage(t *testing.T) {
	if testing.Short() {
		t.Skip("waits 5 s")
	}
	t.Parallel()
	client, server, proxy := linked(t, webrtc.Options{}, netem.Link{})
	send(t, server, world.Message{})
	must(receive(t, client, 1))(t)
	time.Sleep(500 * time.Millisecond)
	proxy.Set(outage, outage)
	const count = 20
	for range count {
		send(t, server, world.Message{Data: make([]byte, 1000)})
	}
	time.Sleep(5 * time.Second)
	proxy.Set(netem.Link{}, netem.Link{})
	restored := time.Now()
	must(receive(t, client, count))(t)
	took := time.Since(restored)
	if t.Logf("it arrived %v after the outage", took); took > 3*time.Second {
		t.Fail()
	}
}
