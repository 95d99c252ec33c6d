package shaping

import "time"

// smallestCompany is the least state that is worth a message's headers, in a datagram that leaves anyway.
const smallestCompany = 32

// scarce reports whether the rate that was set pays for no more than one packet in a round. The headers of a
// second datagram would then take a tenth or more of what the lead leaves, so the whole round goes in the lead's.
// That delays the lead on a link that is no faster than the rate, so it ends if the link is found to be the limit.
func (s *Shaper) scarce() bool {
	rate, l := float64(s.settings.Rate), s.state
	if rate == 0 || l == nil || l.round.Period == 0 || rate*l.round.Period.Seconds() > float64(l.packetBytes) {
		return false
	}
	return s.bucket.rate >= rate && s.link.QueueTime <= longestQueue && s.settings.Pacing == PacingEven && !s.sparesDatagrams()
}

// leftInRound returns how many more bytes on the wire can be paid for before the next round.
func (s *Shaper) leftInRound() int {
	return s.bucket.earnedBy(s.state.round.Start.Add(s.state.round.Period))
}

// joinsScarce reports whether a message of some size may overdraw the bucket, to leave in the open datagram.
func (s *Shaper) joinsScarce(size int) bool {
	size += s.writer.overhead.Message
	return s.writer.open && size <= s.writer.left && s.scarce() && size <= s.leftInRound()
}

// sendScarceLead finishes the lead's packet, and leaves its datagram open. If updates may share
// the packet, they get what the round can pay for, less the room of the messages that wait.
func (s *Shaper) sendScarceLead(now time.Time, shared bool) error {
	l, o := s.state, s.writer.overhead
	alone, last := l.source.Size(), false
	if shared {
		enough := s.leftInRound() - o.Datagram - o.Message - s.batch.expect(s.queue.bytes)
		s.addUpdates(now, true, enough)
		last = l.source.Size() >= enough && l.source.Size() > alone
	}
	updates := l.source.Size() - alone
	s.seal(last)
	s.writer.endDatagram()
	cost, err := s.writePacket(now)
	l.leads.charge(max(cost-updates, 0))
	l.credit = max(l.credit-updates, 0)
	return err
}
