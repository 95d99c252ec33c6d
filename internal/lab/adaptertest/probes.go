package adaptertest

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// checkProbes sends unreliable messages only, so that nothing but a probe is ever answered.
func checkProbes(s *session) {
	_, from := s.connect(defaultHello)
	pause := func(d time.Duration) { s.serve(from, d, func() bool { return false }) }
	batch := func() {
		s.send(from, world.Message{Data: numbered(0, 20), Delivery: world.Unsequenced})
		from.Flush()
	}
	from.Flush()
	pause(2 * adapters.ProbeInterval)
	before := from.Stats()
	if before.Probes != (adapters.Probes{}) {
		s.Errorf("Probes is %+v before any batch", before.Probes)
	}

	start := time.Now()
	for range 50 {
		batch()
		pause(adapters.ProbeInterval / 10)
	}
	if sent, elapsed := from.Stats().Probes.Sent, time.Since(start); sent > 1+uint64(elapsed/adapters.ProbeInterval) {
		s.Errorf("%d probes in %v", sent, elapsed)
	}
	s.retry(from, "answers to probes", batch, func() bool { return from.Stats().Probes.Answered >= 20 })
	if !s.Lossy {
		s.retry(from, "an answer to every probe", func() {}, func() bool {
			probes := from.Stats().Probes
			return probes.Answered == probes.Sent
		})
	}
	after := from.Stats()
	probes := after.Probes
	if probes.Answered+probes.Lost > probes.Sent || probes.Latest < s.RoundTrip {
		s.Errorf("Probes is %+v on a link with a round trip of %v", probes, s.RoundTrip)
	}
	if s.Virtual && probes.Latest > s.RoundTrip+retryInterval {
		s.Errorf("the latest probe took %v on a link with %v", probes.Latest, s.RoundTrip)
	}
	if after.Delivered != 0 || countOf(from.other.received, world.Unsequenced) != len(from.other.received) {
		s.Error("probes were taken for messages")
	}
}
