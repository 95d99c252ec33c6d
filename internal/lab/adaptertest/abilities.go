package adaptertest

import (
	"cmp"
	"slices"

	"snaprelay/adapters"
	"snaprelay/world"
)

func ability[Ability any](s *session, e *end) Ability {
	ability, ok := e.Conn.(Ability)
	if !ok {
		s.Skip("the transport does not have this ability")
	}
	return ability
}

// checkReporter holds one message back, if the transport can, so that the others are sure to overtake it.
func checkReporter(s *session, from, to *end) {
	const count = 60
	reporter := ability[adapters.Reporter](s, from)
	streamer, streams := from.Conn.(adapters.Streamer)
	first := world.Message{Data: numbered(1, s.largest(50_000))}
	if !streams {
		s.send(from, first)
	} else if err := streamer.Begin(first); err != nil {
		s.Fatal(err)
	}
	for number := 2; number <= count; number++ {
		s.send(from, world.Message{Data: numbered(0, 3000), Channel: 2, Delivery: world.Sequenced}) // which never counts
		s.send(from, world.Message{Data: numbered(number, 10), Channel: 1})
		from.Flush()
	}
	var reported []uint64
	collect := func() {
		before := len(reported)
		reported = reporter.Overtakers(reported)
		for i, number := range reported[before:] {
			if number <= from.delivered || number > count || slices.Contains(reported[:before+i], number) {
				s.Fatalf("message %d is reported with %d delivered, after %v", number, from.delivered, reported[:before+i])
			}
		}
	}
	if streams {
		s.await(from, "a report of each message that overtook", func() bool { collect(); return len(reported) == count-1 })
		if from.delivered > 0 || slices.Contains(reported, 1) {
			s.Fatal("a message of which nothing has left counts as delivered")
		}
		streamer.Release(len(first.Data))
		from.Flush()
	}
	s.await(from, "Delivered", func() bool { collect(); return from.delivered == count })
	s.await(to, "the delivered messages", func() bool {
		return len(slices.DeleteFunc(slices.Clone(to.received), func(m world.Message) bool { return m.Channel == 2 })) == count
	})
}

func checkStreamer(s *session, from, to *end) {
	streamer := ability[adapters.Streamer](s, from)
	for round := range 2 {
		to.received = nil
		before, large := world.Message{Data: numbered(1, 10)}, world.Message{Data: numbered(2, s.largest(100_000))}
		s.send(from, before)
		spoiled := world.Message{Data: slices.Clone(large.Data)}
		if err := streamer.Begin(spoiled); err != nil {
			s.Fatal(err)
		}
		clear(spoiled.Data)
		from.Flush()
		s.expect(to, []world.Message{before})
		s.retry(from, "Backlog to leave out what is not released", func() {}, func() bool { return from.Stats().Backlog == 0 })

		// All but the last byte, in portions that match no datagram.
		for left := len(large.Data) - 1; left > 0; left -= 3001 {
			streamer.Release(min(left, 3001))
			from.Flush()
		}
		s.retry(from, "what is released to leave", func() {}, func() bool { return from.Stats().Backlog <= 2*from.Overhead().Payload })
		beside := world.Message{Data: numbered(3, 10), Channel: 1, Delivery: world.Sequenced}
		s.retry(from, "another channel's message to pass", func() {
			s.send(from, beside)
			from.Flush()
		}, func() bool { return len(to.received) > 1 })
		s.serve(from, 2*s.RoundTrip+retryInterval, func() bool { return false })
		for _, m := range to.received[1:] {
			s.compare(m, beside)
		}

		streamer.Release(1)
		after := world.Message{Data: numbered(4, 10)}
		s.send(from, after)
		from.Flush()
		s.await(from, "Delivered", func() bool { return from.delivered == uint64(3*(round+1)) })
		s.await(to, "the last message", func() bool {
			to.received = slices.DeleteFunc(to.received, func(m world.Message) bool { return m.Channel == 1 })
			return len(to.received) >= 3
		})
		s.expect(to, []world.Message{before, large, after})
	}
}

// checkStreamTakesNoRoom begins more than a send buffer is likely to hold.
func checkStreamTakesNoRoom(s *session, from, _ *end) {
	const size = 9 << 20
	if err := ability[adapters.Streamer](s, from).Begin(world.Message{Data: make([]byte, min(size, cmp.Or(s.MaxMessage, size)))}); err != nil {
		s.Fatal(err)
	}
	from.Flush()
	for _, delivery := range []world.Delivery{world.Reliable, world.Sequenced} {
		if err := from.Send(world.Message{Data: numbered(0, 10), Channel: 1, Delivery: delivery}); err != nil {
			s.Errorf("a message in mode %d beside it: %v", delivery, err)
		}
	}
}

func checkCloseReleases(s *session, from, to *end) {
	streamer, large := ability[adapters.Streamer](s, from), world.Message{Data: numbered(1, s.largest(50_000))}
	if err := streamer.Begin(large); err != nil {
		s.Fatal(err)
	}
	streamer.Release(5000)
	from.Flush()
	ctx, closed := s.context(), make(chan struct{})
	from.closed = true
	go func() {
		defer close(closed)
		from.Close(ctx, 0)
	}()
	defer func() { <-closed }()
	s.expect(to, []world.Message{large})
}
