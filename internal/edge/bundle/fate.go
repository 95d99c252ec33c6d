package bundle

import (
	"errors"
	"slices"
	"time"
)

// timeout allows for an acknowledgement that waits for company.
func (s *Session) timeout() time.Duration { return s.flow.Timeout() + reliableWait }

// expire takes bundles that have had no answer for lost. They stay followed, since they may yet be acknowledged.
func (s *Session) expire(now time.Duration) {
	t := &s.sender
	for ; t.expired < len(t.followed); t.expired++ {
		b := &t.followed[t.expired]
		if b.flying == 0 {
			continue
		}
		if now < b.at+s.timeout() {
			return
		}
		s.flow.Lost(now, b.flying, t.answeredAt <= b.at)
		s.outbox.retry(b.reliable)
		if b.flying = 0; len(t.followed) > mostFollowed && b.lesson == nil && !b.probe {
			t.followed = slices.Delete(t.followed, t.expired, t.expired+1) // or an end that never answers would fill it
			t.expired--
		}
	}
}

func (s *Session) sendDue() time.Duration {
	o, t, due := &s.outbox, &s.sender, Never
	if i := slices.IndexFunc(t.followed[t.expired:], func(b sent) bool { return b.flying > 0 }); i >= 0 {
		due = t.followed[t.expired+i].at + s.timeout()
	}
	if s.flow.Room() && (len(o.lost) > 0 || len(o.blocked) > 0 && !o.tooFarAhead()) {
		due = min(due, max(s.flow.PacedAt(), t.pollAt))
	}
	return due
}

var errAck = errors.New("a bundle acknowledges one that was never sent")

// acknowledged learns the fate of the bundles up to an acknowledgement's newest, and makes that the point.
func (s *Session) acknowledged(now time.Duration, a *ack) error {
	t := &s.sender
	if !a.present || a.newest <= t.point {
		return nil
	}
	if a.newest > t.number {
		return errAck
	}
	t.point, t.answeredAt = a.newest, now
	gaps, known := a.gaps, 0
	for ; known < len(t.followed) && t.followed[known].number <= a.newest; known++ {
		b := &t.followed[known]
		for len(gaps) > 0 && gaps[0].last < b.number {
			gaps = gaps[1:]
		}
		if b.number == a.newest && a.timed {
			roundTrip := max(now-b.at-a.delay, time.Microsecond)
			if s.flow.Sample(now, roundTrip); s.stats.Probes.Sent > 0 {
				s.stats.Probes.Latest = roundTrip
			}
		}
		s.resolve(now, b, len(gaps) == 0 || b.number < gaps[0].first)
	}
	t.followed, t.expired = slices.Delete(t.followed, 0, known), max(t.expired-known, 0)
	s.stats.Delivered = s.outbox.ledger.Delivered(0) // which also lets the ledger forget
	return nil
}

func (s *Session) resolve(now time.Duration, b *sent, arrived bool) {
	t := &s.sender
	if b.lesson != nil {
		if t.kept -= b.lesson.Size(); arrived {
			t.model.Learn(b.lesson)
		}
		b.lesson.Free()
	}
	if !arrived {
		s.stats.Probes.Lost += count(b.probe)
		if b.flying > 0 { // otherwise it has expired, and been sent again
			s.flow.Lost(now, b.flying, false)
			s.outbox.retry(b.reliable)
		}
		return
	}
	if s.stats.Probes.Answered += count(b.probe); b.probe && s.stats.Probes.Latest == 0 {
		// The first answer may not say how long it waited. Zero would pass for the path's own round trip, and all later ones for a queue.
		s.stats.Probes.Latest = now - b.at
	}
	s.flow.Acknowledged(b.flying)
	for _, e := range b.reliable {
		s.outbox.settle(e)
	}
}

func count(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}
