// Package adaptertest checks a transport against the contract of package adapters.
package adaptertest

import (
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"snaprelay/adapters"
)

// Transport describes what is under test.
type Transport struct {
	// Listen returns a new listener and a dialer that reaches it. The suite
	// closes the listener; anything else is for t.Cleanup.
	Listen func(t *testing.T) (adapters.Listener, adapters.Dialer)
	// MaxMessage is the size past which Send returns ErrUnsendable. With 0 the
	// suite expects 2 MiB to pass, and tries nothing larger.
	MaxMessage int
	// RoundTrip is the delay that the link adds, there and back.
	RoundTrip time.Duration
	// UnflushedRate is for a transport that sends without waiting for Flush: how fast, in bytes a second.
	UnflushedRate int
	// OwnMTU is for ENet itself, which splits messages at the MTU that it was given.
	OwnMTU bool
	// Lossy says that the link drops datagrams.
	Lossy bool
	// Probes says that the listening side's connections send probes.
	Probes bool
	// Virtual runs each case in a testing/synctest bubble.
	Virtual bool
}

// Run checks the transport in both directions. It looks for leaked goroutines,
// so it must not run in parallel with other tests.
func Run(t *testing.T, transport Transport) {
	for _, c := range []struct {
		name  string
		check func(s *session, from, to *end)
	}{
		{"Channels", checkChannels},
		{"DeliveryModes", checkDeliveryModes},
		{"Ordering", checkOrdering},
		{"Sizes", checkSizes},
		{"EverySizeAndMode", checkEverySizeAndMode},
		{"Unsendable", checkUnsendable},
		{"ReceiveAppends", checkReceiveAppends},
		{"Backlog", checkBacklog},
		{"Holding", checkHolding},
		{"Brake", checkBrake},
		{"Delivered", checkDelivered},
		{"Reporter", checkReporter},
		{"Streamer", checkStreamer},
		{"StreamTakesNoRoom", checkStreamTakesNoRoom},
		{"CloseReleases", checkCloseReleases},
		{"RoundTripAndUpkeep", checkRoundTripAndUpkeep},
		{"Gauge", checkGauge},
		{"CloseDeliversFirst", checkCloseDeliversFirst},
		{"CloseGivesUp", checkCloseGivesUp},
	} {
		// The quick suite keeps the direction in which a relay sends most.
		if !testing.Short() {
			transport.run(t, c.name+"/FromDialer", func(s *session) {
				dialing, listening := s.connect(defaultHello)
				c.check(s, dialing, listening)
			})
		}
		transport.run(t, c.name+"/FromListener", func(s *session) {
			dialing, listening := s.connect(defaultHello)
			c.check(s, listening, dialing)
		})
	}
	if transport.Probes {
		transport.run(t, "Probes", checkProbes)
	}
	transport.run(t, "Hello", checkHello)
	transport.run(t, "SeveralConnections", checkSeveralConnections)
	transport.run(t, "EndedContext", checkEndedContext)
	transport.run(t, "ListenerClose", checkListenerClose)
}

func (transport Transport) run(t *testing.T, name string, check func(*session)) {
	body := func(t *testing.T) {
		s := &session{T: t, Transport: transport}
		s.listener, s.dial = transport.Listen(t)
		t.Cleanup(func() { _ = s.listener.Close() })
		check(s)
	}
	t.Run(name, func(t *testing.T) {
		if transport.Virtual {
			synctest.Test(t, body) // which fails on a leaked goroutine
			return
		}
		before := goleak.IgnoreCurrent()
		t.Cleanup(func() { goleak.VerifyNone(t, before) })
		body(t)
	})
}
