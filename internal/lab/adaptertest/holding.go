package adaptertest

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// checkHolding wants a message counted while it waits, and nothing left over once it has arrived.
func checkHolding(s *session, from, to *end) {
	m := world.Message{Data: numbered(1, s.largest(200_000))}
	began := time.Now()
	s.send(from, m)
	held := from.Stats().Holding.Sending
	mayHaveLeft := int(time.Since(began).Seconds()*float64(s.UnflushedRate)) + len(m.Data)/10
	if held < len(m.Data)-mayHaveLeft || held > 3*len(m.Data) {
		s.Errorf("a message of %d bytes holds %d", len(m.Data), held)
	}
	from.Flush()
	s.expect(to, []world.Message{m})
	const upkeep = 1000 // probes and acknowledgements come and go
	s.retry(from, "both ends to hold nothing", func() {}, func() bool {
		sender, receiver := from.Stats().Holding, to.Stats().Holding
		return sender.Sending >= 0 && sender.Sending < upkeep && receiver.Receiving == 0 && receiver.Expected == 0
	})
}

func checkBrake(s *session, from, to *end) {
	brake, ok := adapters.As[adapters.Brake](to.Conn)
	if !ok {
		s.Skip("the transport has no brake")
	}
	brake.Slow(true)
	var sent []world.Message
	for number := range 20 {
		sent = append(sent, world.Message{Data: numbered(number, 10_000)})
		s.send(from, sent[number])
	}
	from.Flush()
	s.serve(to, 2*s.RoundTrip+retryInterval, func() bool { return false })
	brake.Slow(false)
	s.expect(to, sent)
}
