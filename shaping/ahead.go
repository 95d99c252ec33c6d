package shaping

import (
	"fmt"
	"time"

	"snaprelay/world"
)

// aheadShare is the part of the rate that may go ahead of the leads.
const aheadShare = 0.5

// ForwardAhead is Forward for a message that the client must have before the next lead. Like
// a lead it leaves at once and overdraws the bucket. A reliable one, or one beyond their share, waits its turn.
func (s *Shaper) ForwardAhead(now time.Time, m world.Message) error {
	s.ahead.refill(now)
	if m.Delivery == world.Reliable || !s.ahead.solvent() {
		return s.Forward(now, m)
	}
	cost, err := s.writer.send(m, 0)
	s.recycle(m.Data)
	switch {
	case err == nil:
		s.bucket.refill(now)
		s.charge(cost)
		s.ahead.charge(cost - s.lend(cost))
	case refusal(err):
		s.counters[world.Refused]++
	default:
		return fmt.Errorf("send %d bytes on channel %d: %w", len(m.Data), m.Channel, err)
	}
	return nil
}

// SendNow sends an unreliable message that must not wait in a queue, since it is state. It reports
// false, and has kept nothing, if the rate is well overdrawn or the transport has no room.
func (s *Shaper) SendNow(now time.Time, m world.Message) (bool, error) {
	s.bucket.refill(now)
	if -s.bucket.tokens > s.bucket.rate*fillTime.Seconds()+float64(s.writer.overhead.Payload) || s.link.QueueTime > longestQueue {
		return false, nil
	}
	cost, err := s.writer.send(m, 0)
	if refusal(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("send state: %w", err)
	}
	s.charge(cost)
	s.lend(cost)
	return true, nil
}
