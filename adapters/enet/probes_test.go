package enet

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

var probing = Options{Probe: true, HoldThrottle: true}

// sendProbed sends a batch that is sure to carry a probe.
func sendProbed(t *testing.T, c adapters.Conn, messages ...world.Message) {
	t.Helper()
	time.Sleep(adapters.ProbeInterval)
	send(t, c, messages...)
}

func TestProbeSharesTheFateOfItsDatagram(t *testing.T) {
	for name, stock := range map[string]Options{
		"plain":    {},
		"range":    {Compression: "range"},
		"checksum": {Checksum: true},
		"both":     {Compression: "range", Checksum: true},
	} {
		t.Run(name, func(t *testing.T) {
			o := stock
			o.Probe, o.HoldThrottle = true, true
			link := netem.Link{Delay: 5 * time.Millisecond}
			server, client, proxy := linkedPair(t, link, o, stock)
			var full atomic.Int32
			proxy.Filter(func(toClient bool, datagram []byte) bool {
				return !toClient || len(datagram) < 1200 || full.Add(1)%3 != 2
			})
			noise := rand.NewChaCha8([32]byte{})
			for range 30 {
				m := world.Message{Data: make([]byte, 1200), Delivery: world.Unsequenced}
				_, _ = noise.Read(m.Data)
				sendProbed(t, server, m)
			}
			receive(t, client, 20)
			eventually(t, "every probe is settled", func() bool {
				p := server.Stats().Probes
				return p.Answered+p.Lost == 30
			})
			if p := server.Stats().Probes; p.Sent != 30 || p.Lost != 10 || p.Latest < 2*link.Delay {
				t.Errorf("%+v, want 10 of 30 lost", p)
			}
			if p := client.Stats().Probes; p != (adapters.Probes{}) {
				t.Errorf("%+v at the end that does not probe", p)
			}
		})
	}
}

// A lone acknowledgement is too short for the range coder to shrink. Here they travel with messages.
func TestAnswersAreReadFromCompressedDatagrams(t *testing.T) {
	o := Options{Probe: true, HoldThrottle: true, Compression: "range", Checksum: true}
	server, client, proxy := linkedPair(t, netem.Link{}, o, Options{Compression: "range", Checksum: true})
	var compressed atomic.Int32
	proxy.Filter(func(toClient bool, datagram []byte) bool {
		if !toClient && datagram[0]&0x40 != 0 {
			compressed.Add(1)
		}
		return true
	})
	for range 10 {
		sendProbed(t, server, make([]world.Message, 25)...)
	}
	receive(t, client, 250)
	eventually(t, "every probe is answered", func() bool { return server.Stats().Probes.Answered == 10 })
	if compressed.Load() == 0 {
		t.Error("no answer was compressed")
	}
}

func TestLatestIsUnsmoothed(t *testing.T) {
	server, _, proxy := linkedPair(t, netem.Link{}, probing, Options{})
	slow := netem.Link{Delay: 100 * time.Millisecond}
	proxy.Set(slow, slow)
	sendProbed(t, server, numbered(0, 4, world.Sequenced))
	eventually(t, "the answer", func() bool { return server.Stats().Probes.Answered == 1 })
	if latest := server.Stats().Probes.Latest; latest < 2*slow.Delay {
		t.Errorf("the first answer over a slower link took %v", latest)
	}
}

func TestLostProbesLeaveNothingToResend(t *testing.T) {
	server, client, proxy := linkedPair(t, netem.Link{}, probing, Options{})
	proxy.Filter(func(_ bool, datagram []byte) bool { return len(datagram) < 1000 })
	for n := range 20 {
		sendProbed(t, server, numbered(n, 1200, world.Sequenced))
	}
	sendProbed(t, server, numbered(0, 1200, world.Reliable))
	proxy.Filter(nil)
	wantInOrder(t, receive(t, client, 1), 1)
	sendProbed(t, server, numbered(0, 4, world.Sequenced))
	eventually(t, "an answer", func() bool { return server.Stats().Probes.Answered > 0 })
	if p := server.Stats().Probes; p.Sent != 22 || p.Lost < 20 {
		t.Errorf("%+v: lost probes were sent again", p)
	}
}

func TestProbesDoNotHideADeadPeer(t *testing.T) {
	server, _, _ := linkedPair(t, blackout, Options{Probe: true, Timeout: time.Second}, Options{})
	var err error
	eventually(t, "the connection ends", func() bool {
		err = server.Send(world.Message{Delivery: world.Sequenced})
		server.Flush()
		return err != nil
	})
	if !errors.Is(err, protocol.ErrTimedOut) {
		t.Fatal(err)
	}
}
