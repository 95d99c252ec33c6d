package bundle

import (
	"errors"
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

// mostFollowed bounds the bundles that are remembered only as probes.
const mostFollowed = 1024

// sender follows bundles until their fate is known.
type sender struct {
	direction
	chooser chooser
	model   *lossless.Model

	number, point uint64
	followed      []sent // by number
	expired       int    // of those, how many are past their timeout
	kept          int    // bytes of their lessons
	answeredAt    time.Duration
	probeAt       time.Duration
	unprobed      int // bytes since the last probe

	picked   []*entry
	method   lossless.Method // chosen for them
	entries  []lossless.Entry
	datagram []byte
	body     []byte
}

// sent is a bundle on its way.
type sent struct {
	number   uint64
	at       time.Duration
	flying   int // bytes that count against the window
	probe    bool
	reliable []*entry
	lesson   *lossless.Lesson
}

// Emit hands over the datagrams that should leave now. Each is good only during the call.
func (s *Session) Emit(now time.Duration, send func(datagram []byte)) {
	s.expire(now)
	predicted, actual := 0, 0
	for s.pick(now); len(s.sender.picked) > 0 || now >= s.receiver.ackDue(); s.pick(now) {
		datagram, carried := s.bundle(now)
		send(datagram)
		predicted, actual = predicted+carried, actual+len(datagram)+s.config.Carrier.Datagram+s.config.Carrier.Message
	}
	s.stats.Saved += uint64(max(predicted-actual, 0))
	s.stats.Upkeep += uint64(max(actual-predicted, 0))
}

// pick chooses the entries that the next bundle should try to hold: first the lost, and then the rest in the order of Send.
// An unreliable entry never waits.
func (s *Session) pick(now time.Duration) {
	o, t := &s.outbox, &s.sender
	o.lost = slices.DeleteFunc(o.lost, func(e *entry) bool { return e.settled })
	open := s.flow.Room() && now >= s.flow.PacedAt()
	early := o.tooFarAhead()
	kept := o.fresh[:0]
	for _, e := range o.fresh[:o.flushed] {
		switch {
		case e.message != nil && (!open || early):
			o.blocked = append(o.blocked, e)
		case e.Delivery == world.Sequenced && len(o.channels[e.Channel].unsettled) > reach: // its number could be taken for a recent one
			o.held, o.backlog = o.held-e.cost(), o.backlog-len(e.Data)
			s.stats.Discarded++
		default:
			kept = append(kept, e)
		}
	}
	o.fresh, o.flushed = slices.Delete(o.fresh, len(kept), o.flushed), len(kept)

	if t.picked = t.picked[:0]; o.flushed == 0 && (!open || len(o.lost) == 0 && (early || len(o.blocked) == 0)) {
		return
	}
	room := s.config.Carrier.Payload
	if s.config.Compress {
		waiting := o.backlog
		for _, e := range o.lost[:min(len(o.lost), mostGaps)] {
			waiting += len(e.Data)
		}
		t.method, room = t.chooser.choose(now, waiting, room)
	}
	for i, queue := range [][]*entry{o.lost, o.blocked, o.fresh[:o.flushed]} {
		if i == 0 && !open || i == 1 && (!open || early) {
			continue
		}
		for _, e := range queue {
			if room -= e.Size(); room < 0 && len(t.picked) > 0 {
				return
			}
			t.picked = append(t.picked, e)
		}
	}
}

// bundle codes as many of the picked entries as fit a datagram. It also returns what Overhead has predicted for them.
func (s *Session) bundle(now time.Duration) (datagram []byte, predicted int) {
	t := &s.sender
	t.number++
	h := header{number: t.number, point: t.point, ack: s.receiver.report(now, s.receiver.point)}
	t.datagram = h.append(t.datagram[:0])
	if len(t.picked) > 0 && len(t.datagram)+t.picked[0].Size() > s.config.Carrier.Payload {
		h.ack = ack{} // which then leaves on its own
		t.datagram = h.append(t.datagram[:0])
	}
	if h.ack.present {
		s.receiver.reported(now, &h.ack)
	}
	if len(t.picked) == 0 {
		return t.datagram, 0
	}
	s.receiver.trafficAt = now
	var lesson *lossless.Lesson
	h.method, lesson = s.code(s.config.Carrier.Payload - len(t.datagram))
	if h.kept = s.config.Compress && t.kept+lesson.Size() <= t.lessons; h.kept {
		t.kept += lesson.Size()
	} else {
		lesson.Free()
		lesson = nil
	}
	t.datagram = append(h.append(t.datagram[:0]), t.body...)
	return t.datagram, s.follow(now, lesson)
}

// code fills the body, and leaves picked with the entries that it holds.
func (s *Session) code(room int) (lossless.Method, *lossless.Lesson) {
	t := &s.sender
	t.entries = t.entries[:0]
	for _, e := range t.picked {
		t.entries = append(t.entries, e.Entry)
	}
	defer clear(t.entries)
	for entries := t.entries; ; {
		method, plain := t.method, plainSize(entries)
		var lesson *lossless.Lesson
		t.body, lesson = t.model.Encode(t.body[:0], method, entries)
		worthwhile := t.chooser.judge(method, plain, len(t.body), lesson.Work)
		if !worthwhile || method != lossless.Plain && len(entries) == 1 && len(t.body) > room {
			lesson.Free()
			method, t.method = lossless.Plain, lossless.Plain
			t.body, lesson = t.model.Encode(t.body[:0], method, entries)
		}
		if len(t.body) <= room {
			t.picked = t.picked[:len(entries)]
			return method, lesson
		}
		lesson.Free()
		for fits := plain * room / len(t.body); len(entries) > 1 && plain > fits; entries = entries[:len(entries)-1] {
			plain -= plainSize(entries[len(entries)-1:])
		}
	}
}

// plainSize is about what entries take uncoded.
func plainSize(entries []lossless.Entry) (size int) {
	for i := range entries {
		size += len(entries[i].Data) + 3
	}
	return size
}

// follow takes the picked entries off their queues, and remembers their bundle.
func (s *Session) follow(now time.Duration, lesson *lossless.Lesson) (predicted int) {
	o, t := &s.outbox, &s.sender
	b, fresh, lost := sent{number: t.number, at: now, lesson: lesson}, 0, 0
	for _, e := range t.picked {
		switch {
		case e.sent:
			lost++
		case len(o.blocked) > 0 && o.blocked[0] == e:
			o.blocked[0], o.blocked = nil, o.blocked[1:]
		default:
			fresh++
		}
		if !e.sent {
			predicted, o.backlog = predicted+e.predicted, o.backlog-len(e.Data)
		}
		if e.message == nil {
			o.held -= e.cost()
		} else if b.reliable = append(b.reliable, e); !e.sent {
			o.early += e.cost()
		}
		e.sent, e.waiting = true, false
	}
	o.lost, o.fresh, o.flushed = slices.Delete(o.lost, 0, lost), slices.Delete(o.fresh, 0, fresh), o.flushed-fresh
	clear(t.picked)

	if len(b.reliable) > 0 {
		b.flying = len(t.datagram) + s.config.Carrier.Datagram
		s.flow.Sent(now, b.flying)
	}
	room := len(t.followed) < mostFollowed
	if t.unprobed += len(t.datagram); room && s.config.Probe && s.config.AtRelay && (now >= t.probeAt || t.unprobed >= adapters.ProbeBytes) {
		b.probe, t.probeAt, t.unprobed = true, now+adapters.ProbeInterval, 0
		s.stats.Probes.Sent++
	}
	if room || b.flying > 0 || lesson != nil {
		t.followed = append(t.followed, b)
	}
	return predicted
}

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
		due = min(due, s.flow.PacedAt())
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
	s.stats.Probes.Answered += count(b.probe)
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
