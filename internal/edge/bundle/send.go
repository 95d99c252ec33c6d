package bundle

import (
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/edge/lossless"
)

const (
	// mostFollowed bounds the bundles that are remembered only as probes.
	mostFollowed = 1024
	// Reliable entries stay here while a carrier's own queue holds mostQueued bytes. If it stalls, they would
	// otherwise time out there, and their copies would fill it and leave no room for input.
	mostQueued = 32 << 10
	queuePoll  = 10 * time.Millisecond
)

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
	pollAt        time.Duration // while the carrier's queue is long
	unprobed      int           // bytes since the last probe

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
	s.outbox.lost = slices.DeleteFunc(s.outbox.lost, func(e *entry) bool { return e.settled })
	predicted, actual := 0, 0
	for s.pick(now); len(s.sender.picked) > 0 || now >= s.receiver.ackDue(); s.pick(now) {
		datagram, carried := s.bundle(now)
		send(datagram)
		predicted, actual = predicted+carried, actual+len(datagram)+s.config.Carrier.Datagram+s.config.Carrier.Message
	}
	s.stats.Saved += uint64(max(predicted-actual, 0))
	s.stats.Upkeep += uint64(max(actual-predicted, 0))
	s.shed()
}

// pick chooses the entries that the next bundle should try to hold: first the lost, and then the rest in the order of Send.
// An unreliable entry never waits.
func (s *Session) pick(now time.Duration) {
	o, t := &s.outbox, &s.sender
	open, early := s.flow.Room() && now >= s.flow.PacedAt() && s.carrierHasRoom(now), o.tooFarAhead()
	if !open || early {
		o.block()
	}
	if t.picked = t.picked[:0]; o.flushed == 0 && (!open || len(o.lost) == 0 && (early || len(o.blocked) == 0)) {
		return
	}
	datagram := s.config.Carrier.Payload
	room := datagram
	if s.config.Compress {
		waiting := max(o.backlog-o.passing, 0)
		for _, e := range o.lost[:min(len(o.lost), mostGaps)] {
			waiting += len(e.Data) - e.Passed()
		}
		t.method, room = t.chooser.choose(now, waiting, room)
	}
	// Too many entries cost a second attempt, which is cheap only if they are not coded.
	size, head, gain := 0, 1, float64(room)/float64(datagram)
	if t.method != lossless.Plain {
		room, head = room-longHeader, plainHead
	}
	for i, queue := range [][]*entry{o.lost, o.blocked, o.fresh[:o.flushed]} {
		if i == 0 && !open || i == 1 && (!open || early) {
			continue
		}
		for _, e := range queue {
			room, size = room-len(e.Data)-head-int(float64(e.Passed())*(gain-1)), size+e.Size()
			if (room < 0 || size > lossless.MostPlain) && len(t.picked) > 0 {
				return
			}
			t.picked = append(t.picked, e)
		}
	}
}

func (s *Session) carrierHasRoom(now time.Duration) bool {
	if s.config.Queued != nil && s.config.Queued() >= mostQueued {
		s.sender.pollAt = now + queuePoll
		return false
	}
	s.sender.pollAt = 0
	return true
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
		lesson = lesson.Compact()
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
	for entries, attempt := t.entries, 0; ; attempt++ {
		method, plain := t.method, plainSize(entries)
		var lesson *lossless.Lesson
		t.body, lesson = t.model.Encode(t.body[:0], method, entries)
		passed := passedSize(entries)
		worthwhile := t.chooser.judge(method, plain-passed, max(len(t.body)-passed, 1), lesson.Work)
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
		fits := plain * room / len(t.body)
		if attempt > 0 && method != lossless.Plain { // what was left out took less than its share, and more of it may
			fits = min(fits, plain-plain>>max(4-attempt, 1))
		}
		for ; len(entries) > 1 && plain > fits; entries = entries[:len(entries)-1] {
			plain -= plainSize(entries[len(entries)-1:])
		}
	}
}

// plainHead is about what an entry's head takes uncoded.
const plainHead = 3

func plainSize(entries []lossless.Entry) (size int) {
	for i := range entries {
		size += len(entries[i].Data) + plainHead
	}
	return size
}

func passedSize(entries []lossless.Entry) (size int) {
	for i := range entries {
		size += entries[i].Passed()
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
			predicted, o.backlog, o.passing = predicted+e.predicted, o.backlog-len(e.Data), o.passing-e.Passed()
		}
		if e.message == nil {
			o.held -= e.cost()
		} else if b.reliable = append(b.reliable, e); !e.sent {
			o.early += e.cost()
		}
		e.sent, e.waiting = true, false
	}
	o.lost, o.fresh, o.flushed = without(o.lost, lost), without(o.fresh, fresh), o.flushed-fresh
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
