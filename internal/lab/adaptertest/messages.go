package adaptertest

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

var deliveryModes = []world.Delivery{world.Reliable, world.Sequenced, world.Unsequenced}

func checkChannels(s *session, from, to *end) {
	channels := from.Hello().Channels
	for channel := range channels {
		s.send(from, world.Message{Data: numbered(channel, 20), Channel: uint8(channel)})
	}
	from.Flush()
	s.await(to, "a message on each channel", func() bool { return len(to.received) >= channels })
	slices.SortFunc(to.received, func(a, b world.Message) int { return int(a.Channel) - int(b.Channel) })
	for channel, m := range to.received {
		s.compare(m, world.Message{Data: numbered(channel, 20), Channel: uint8(channel)})
	}
}

// sendUntilReceived repeats a message that may be lost, and returns the first
// to arrive that has its data and channel.
func (s *session) sendUntilReceived(from *end, m world.Message) world.Message {
	s.Helper()
	to, found := from.other, -1
	s.retry(to, "an unreliable message", func() {
		s.send(from, m)
		from.Flush()
	}, func() bool {
		found = slices.IndexFunc(to.received, func(got world.Message) bool {
			return got.Channel == m.Channel && bytes.Equal(got.Data, m.Data)
		})
		return found >= 0
	})
	return to.received[found]
}

func checkDeliveryModes(s *session, from, _ *end) {
	for channel, mode := range deliveryModes {
		for _, size := range []int{0, 1, from.Overhead().Payload} {
			m := world.Message{Data: numbered(size, size), Channel: uint8(channel), Delivery: mode}
			s.compare(s.sendUntilReceived(from, m), m)
		}
	}
}

// checkOrdering mixes the modes on all channels, and holds each arrival against ENet's rules.
func checkOrdering(s *session, from, to *end) {
	const count = 900
	random := rand.New(rand.NewPCG(1, 2))
	channels := from.Hello().Channels
	var sent []world.Message
	owed := make([][]int, channels) // the numbers of each channel's reliable messages
	reliable := 0
	for number := range count {
		m := world.Message{
			Data:     numbered(number, 4+random.IntN(300)),
			Channel:  uint8(random.IntN(channels)),
			Delivery: deliveryModes[random.IntN(len(deliveryModes))],
		}
		if m.Delivery == world.Reliable {
			owed[m.Channel] = append(owed[m.Channel], number)
			reliable++
		}
		sent = append(sent, m)
		s.send(from, m)
		if random.IntN(4) == 0 {
			from.Flush()
			s.serve(to, time.Millisecond, func() bool { return false })
		}
	}
	from.Flush()
	s.await(to, "every reliable message", func() bool { return countOf(to.received, world.Reliable) >= reliable })

	seen, newest := map[int]bool{}, make([]int, channels)
	for _, m := range to.received {
		number := s.numberOf(m, count)
		s.compare(m, sent[number])
		if seen[number] {
			s.Fatalf("message %d arrived twice", number)
		}
		seen[number] = true
		if m.Delivery == world.Unsequenced {
			continue
		}
		if number < newest[m.Channel] {
			s.Fatalf("message %d arrived after %d on channel %d", number, newest[m.Channel], m.Channel)
		}
		newest[m.Channel] = number
		if next := owed[m.Channel]; len(next) > 0 && next[0] < number {
			s.Fatalf("message %d overtook reliable message %d on channel %d", number, next[0], m.Channel)
		}
		if m.Delivery == world.Reliable {
			owed[m.Channel] = owed[m.Channel][1:]
		}
	}
	for _, mode := range deliveryModes {
		if countOf(to.received, mode) == 0 {
			s.Errorf("no message in mode %d arrived", mode)
		}
	}
}

func countOf(messages []world.Message, mode world.Delivery) (n int) {
	for _, m := range messages {
		if m.Delivery == mode {
			n++
		}
	}
	return n
}

func checkSizes(s *session, from, _ *end) {
	payload := from.Overhead().Payload
	var messages []world.Message
	for i, size := range []int{0, 1, payload, payload + 1, 2 * payload, 64<<10 + 1, 2 << 20, 0, 5} {
		messages = append(messages, world.Message{Data: numbered(i, s.largest(size)), Channel: 1})
	}
	s.exchange(from, messages...)
}

func checkUnsendable(s *session, from, _ *end) {
	refused := []world.Message{{Channel: uint8(from.Hello().Channels)}, {Channel: 255, Delivery: world.Sequenced}}
	if s.MaxMessage > 0 {
		refused = append(refused, world.Message{Data: make([]byte, s.MaxMessage+1)})
	}
	for _, m := range refused {
		if err := from.Send(m); !errors.Is(err, adapters.ErrUnsendable) {
			s.Errorf("sending %d bytes on channel %d: %v, want ErrUnsendable", len(m.Data), m.Channel, err)
		}
	}
	s.exchange(from, world.Message{Data: []byte("the connection carries on")})
	s.await(from, "Delivered", func() bool { return from.delivered > 0 })
	if from.delivered != 1 {
		s.Errorf("Delivered is %d after one accepted message", from.delivered)
	}
}

// checkReceiveAppends also shows that later traffic leaves received data alone.
func checkReceiveAppends(s *session, from, to *end) {
	if got, err := to.Receive(nil); len(got) > 0 || err != nil {
		s.Fatalf("a new connection received %d messages, %v", len(got), err)
	}
	var sent []world.Message
	for number := range 5 {
		sent = append(sent, world.Message{Data: numbered(number, 100)})
		s.send(from, sent[number])
		from.Flush()
		s.expect(to, sent)
	}
}
