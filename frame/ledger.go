package frame

import (
	"time"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

const (
	// pollAfter is how long updates may go unacknowledged before a frame is sent only to draw an acknowledgement.
	pollAfter = 200 * time.Millisecond
	// mostInFlight bounds the updates that wait for an acknowledgement.
	mostInFlight = 1 << 14
	// The ring of them starts with firstRecords. Every trimEvery frames it may shrink, down to leastRecords.
	firstRecords, leastRecords, trimEvery = 64, 512, 32

	// Loss is judged over lossMemory frames, enough to have met a few on a poor link. It starts
	// at firstLoss, since the first to be lost does as much harm as any. Below leastLoss it counts as none.
	lossMemory = 256
	firstLoss  = 0.01
	leastLoss  = 0.001
)

// ledger remembers the frames whose fate is not known yet.
type ledger struct {
	next   uint64 // the number of the open frame
	oldest uint64 // the first whose fate is not known
	acked  uint64 // the newest that has arrived
	frames [codec.Window]sentFrame
	none   codec.Header

	records     []record // a ring
	head, count int
	fullest     int // the highest count since the last trim

	loss     float32 // the share of frames lost lately
	pollDue  bool
	polledAt time.Time
	progress uint64 // next, at polledAt
}

type sentFrame struct {
	header  codec.Header
	records int
}

// record is an update or a notice that has been sent.
type record struct {
	entry   *entry
	notice  codec.Form // zero for an update
	ordinal uint32
	state   codec.Kept
}

// reference returns how far back the open frame's reference is, or zero.
func (l *ledger) reference() int {
	if l.acked == 0 || l.next-l.acked >= codec.Window-codec.AckBits {
		return 0
	}
	return int(l.next - l.acked)
}

// open returns the header of the next frame, and of its reference.
func (l *ledger) open(stamp *world.Stamp) (codec.Header, *codec.Header) {
	frame := &l.frames[l.next%codec.Window]
	*frame = sentFrame{header: codec.Header{Reference: l.reference(), Tick: stamp.Tick, Bytes: stamp.Header}}
	if frame.header.Reference == 0 {
		return frame.header, &l.none
	}
	return frame.header, &l.frames[l.acked%codec.Window].header
}

// keep makes an update or a notice part of the open frame.
func (l *ledger) keep(r record) {
	if l.count == len(l.records) {
		l.resize(max(2*l.count, firstRecords))
	}
	r.ordinal = r.entry.sent
	l.records[(l.head+l.count)&(len(l.records)-1)] = r
	l.count++
	l.frames[l.next%codec.Window].records++
}

func (l *ledger) resize(size int) {
	records := make([]record, size)
	for i := range l.count {
		records[i] = l.records[(l.head+i)&(len(l.records)-1)]
	}
	l.records, l.head = records, 0
}

// trim gives back the room that a burst has taken, as the first states of a world do.
func (l *ledger) trim() {
	if l.fullest = max(l.fullest, l.count); l.next%trimEvery != 0 {
		return
	}
	if len(l.records) > max(4*l.fullest, leastRecords) {
		l.resize(len(l.records) / 2)
	}
	l.fullest = 0
}

// fate is what became of a frame.
type fate int

const (
	arrived fate = iota
	lost
	unknown // the receiver may hold baselines from it
)

func (s *Sender) seal() {
	s.trim()
	for s.next++; s.next-s.oldest >= codec.Window-1 || s.count > mostInFlight; {
		s.resolve(unknown)
	}
}

// Acknowledge takes a message from the receiver. It reports whether that was a valid acknowledgement.
func (s *Sender) Acknowledge(message []byte) bool {
	low, mask, ok := s.params.ParseAck(message)
	behind := uint64(uint16(s.next-1) - low)
	if !ok || behind >= min(s.next-1, codec.Window-1) || mask&1 == 0 {
		return ok
	}
	newest := s.next - 1 - behind
	if newest < s.oldest {
		return true
	}
	for s.oldest <= newest {
		switch distance := newest - s.oldest; {
		case distance >= codec.AckBits:
			s.resolve(unknown)
		case mask>>distance&1 != 0:
			s.loss -= s.loss / lossMemory
			s.resolve(arrived)
		default:
			s.loss += (1 - s.loss) / lossMemory
			s.resolve(lost)
		}
	}
	if s.acked = newest; s.loss < leastLoss {
		s.loss = 0
	}
	return true
}

// resolve settles the oldest frame.
func (s *Sender) resolve(f fate) {
	number := s.oldest
	s.oldest++
	for range s.frames[number%codec.Window].records {
		r := &s.records[s.head]
		s.head, s.count = (s.head+1)&(len(s.records)-1), s.count-1
		e := r.entry
		r.entry = nil
		if r.notice != 0 {
			if f == arrived {
				s.noticed(e, r.notice, number)
			}
			continue
		}
		if f == arrived && number > e.voidAt {
			e.base, r.state = r.state, e.base
			e.hasBase, e.based = true, r.ordinal
		} else if f == unknown {
			e.hasBase = false
		}
		if r.state.Free(); e.newest == number && e.undecided {
			if e.unacked = false; f != arrived {
				s.repair(e)
			}
			e.undecided, e.fallback = false, freePicture(e.fallback)
		}
	}
}

// repair makes an object owed again, because its last update did not arrive.
func (s *Sender) repair(e *entry) {
	if o := e.object; o != nil && o.Role != world.Owned && s.table.Find(e.key) == o {
		if e.lost = true; e.fallback != nil {
			e.shown.set(e.fallback)
		}
		s.table.Rouse(o)
		if e.shown.moving() {
			s.list(e)
		}
	}
}

// Poll lets the sender notice that its last frames have gone unanswered, which
// no later frame will show if the host is silent. It returns when to call it again, or zero.
func (s *Sender) Poll(now time.Time) time.Time {
	switch {
	case s.count == 0:
		s.progress = 0
		return time.Time{}
	case s.progress != s.next:
		s.progress, s.polledAt = s.next, now
	case now.Sub(s.polledAt) >= pollAfter:
		s.pollDue, s.polledAt = true, now
	}
	return s.polledAt.Add(pollAfter)
}
