package adaptertest

import (
	"crypto/rand"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// checkBacklog offers more than a send buffer is likely to take at once.
func checkBacklog(s *session, from, _ *end) {
	size, total := s.largest(100_000), 6<<20
	if s.Lossy || testing.Short() {
		total = 500_000
	} else if s.UnflushedRate > 0 {
		total = min(total, 2*s.UnflushedRate)
	}
	if backlog := from.Stats().Backlog; backlog != 0 {
		s.Errorf("Backlog is %d on a new connection", backlog)
	}
	var sent []world.Message
	sawWaiting := false
	for number := range total / size {
		sent = append(sent, world.Message{Data: numbered(number, size)})
		began := time.Now()
		s.send(from, sent[number])
		backlog := from.Stats().Backlog
		// On a busy machine the test can stall for so long that such a transport has rightly sent it all. The next message then serves.
		mayHaveLeft := time.Since(began).Seconds()*float64(s.UnflushedRate) > float64(size)/2
		if backlog < 0 || backlog > len(sent)*size*101/100 /* framing */ || backlog == 0 && !sawWaiting && !mayHaveLeft {
			s.Fatalf("Backlog is %d after %d bytes were accepted", backlog, len(sent)*size)
		}
		sawWaiting = sawWaiting || backlog > 0
	}
	if !sawWaiting {
		s.Error("Backlog was 0 after every message")
	}
	from.Flush()
	s.expect(from.other, sent)
	s.retry(from, "Backlog to drain", func() {}, func() bool { return from.Stats().Backlog == 0 })
}

func checkGauge(s *session, from, to *end) {
	sender, measures := adapters.Read(from.Conn)
	receiver, _ := adapters.Read(to.Conn)
	if !measures {
		return
	}
	data := make([]byte, s.largest(20_000))
	_, _ = rand.Read(data) // so that no compressor shrinks it
	s.exchange(from, world.Message{Data: data})
	least := uint64(len(data) + from.Overhead().Datagram/2)
	s.retry(from, "both ends to count the message and its headers", func() {}, func() bool {
		sent, _ := adapters.Read(from.Conn)
		received, _ := adapters.Read(to.Conn)
		return sent.Sent-sender.Sent >= least && received.Received-receiver.Received >= least && !received.Overdue
	})
}

// checkDelivered mixes in unreliable messages, which never count, even when ENet sends them reliably.
func checkDelivered(s *session, from, to *end) {
	const rounds = 20
	large := s.largest(2 * from.Overhead().Payload)
	for number := range rounds {
		channel := uint8(number % 2)
		s.send(from, world.Message{Data: numbered(number, 10), Channel: 2, Delivery: world.Unsequenced})
		s.send(from, world.Message{Data: numbered(number, large), Channel: 2, Delivery: world.Sequenced})
		s.send(from, world.Message{Data: numbered(number, number%3*large/2), Channel: channel})
		from.Flush()
	}
	s.await(from, "Delivered", func() bool { return from.delivered >= rounds })
	s.await(to, "the delivered messages", func() bool {
		arrived := 0
		for _, m := range to.received {
			if m.Channel != 2 {
				arrived++
			}
		}
		return arrived == rounds
	})
	s.serve(from, 2*s.RoundTrip+retryInterval, func() bool { return false })
	if sender, receiver := from.Stats().Delivered, to.Stats().Delivered; sender != rounds || receiver != 0 {
		s.Errorf("Delivered is %d at the sender and %d at the receiver, want %d and 0", sender, receiver, rounds)
	}
}

func checkRoundTripAndUpkeep(s *session, from, to *end) {
	upkeep := to.Stats().Upkeep
	s.retry(from, "RoundTrip to reach the link's, and acknowledgements to count as Upkeep", func() {
		s.send(from, world.Message{Data: []byte("probe")})
		from.Flush()
	}, func() bool {
		roundTrip := from.Stats().RoundTrip
		return from.delivered > 0 && roundTrip > s.RoundTrip*3/4 && to.Stats().Upkeep > upkeep
	})
	stats := from.Stats()
	if stats.Throttle < 0 || stats.Throttle > 1 || stats.QueueTime < 0 || stats.Discarded > 0 {
		s.Errorf("after reliable messages only, Stats is %+v", stats)
	}
	if s.Virtual && !s.Lossy && stats.RoundTrip > s.RoundTrip+retryInterval {
		s.Errorf("RoundTrip is %v on a link with %v", stats.RoundTrip, s.RoundTrip)
	}
}
