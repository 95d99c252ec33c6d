package shaping

import "time"

const (
	// dearHeaders is where a datagram's headers are worth some delay to avoid. DTLS with SCTP passes it.
	dearHeaders = 72
	// leastLoad is how many times its headers a dear datagram of state must carry while more is waiting.
	leastLoad = 3
	// companyTime is the most that other state may add to the time that a lead takes, at the rate.
	companyTime = 10 * time.Millisecond
)

// sparesDatagrams reports whether headers would take so much of the rate that what is small should not travel alone.
func (s *Shaper) sparesDatagrams() bool {
	return s.writer.overhead.Datagram >= dearHeaders && s.bucket.rate < sharingRate && !s.writer.bundles && s.settings.Pacing == PacingEven
}

// accompanyLead puts a little state in the lead's datagram, so that the rest of the round fits one datagram fewer.
func (s *Shaper) accompanyLead(now time.Time) error {
	l, o := s.state, s.writer.overhead
	if !s.sparesDatagrams() || len(l.plan) == 0 || s.queue.unreliable > 0 || s.link.QueueTime > longestQueue {
		return nil
	}
	room, _ := s.stateRoom(now)
	spare := s.leftInRound() - o.Message
	room.Bytes, room.Whole = min(room.Bytes, spare, int(s.bucket.rate*companyTime.Seconds()), s.writer.left-o.Message), false
	if room.Bytes < smallestPacket {
		return nil
	}
	s.fillPacket(now, room, false)
	cost, err := s.writePacket(now)
	l.credit = max(l.credit-cost, 0)
	return err
}

// joinsMessages reports whether a packet of state may overdraw the bucket, to leave in the datagram that messages have opened.
func (s *Shaper) joinsMessages(bytes int) bool {
	return s.joinsScarce(bytes) || s.sparesDatagrams() && s.writer.open && bytes+s.writer.overhead.Message <= s.writer.left && s.link.QueueTime <= longestQueue
}

func (s *Shaper) smallestPacket() int {
	if s.sparesDatagrams() {
		return leastLoad * s.writer.overhead.Datagram
	}
	return smallestPacket
}
