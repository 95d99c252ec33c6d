package frame

import (
	"math"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

// The frame that closes a round confirms every reconstruction at that tick. So
// it names the objects whose reconstruction is wrong and could not be corrected,
// and goes on naming them until that is acknowledged.

const (
	// sweepPerRound is how many entries are checked for a removed object each round, beyond twice the new ones.
	sweepPerRound = 64
	// mostForgets is how many rounds name a removed object, so that a receiver cannot pile them up by never answering.
	mostForgets = 64
)

// EndRound implements world.Packer.
func (s *Sender) EndRound() {
	if s.led == s.table.Newest() {
		s.ended = s.led
	}
}

func (s *Sender) closeDue() bool {
	return s.ended == s.table.Newest() && s.closed != s.ended && (s.judged != s.ended || s.unclosed == 0)
}

func (s *Sender) list(e *entry) {
	if !e.listed {
		e.listed, s.moving = true, append(s.moving, e)
	}
}

// closeRound adds the notices, and reports whether they all fitted.
func (s *Sender) closeRound() bool {
	s.sweep()
	complete, kept := true, s.moving[:0]
	for _, e := range s.moving {
		form, listed := s.noticeFor(e)
		if e.listed = listed; listed {
			kept = append(kept, e)
		}
		if form == 0 || e.frozenAt == s.stamp || !complete {
			continue
		}
		room := s.room.Bytes + s.room.Spare
		if s.writer.Len() == 0 {
			room = math.MaxInt32 // a header that leaves no room must not hold up the round for ever
		}
		if complete = s.writer.AddNotice(e.key, form, room); complete {
			s.keep(record{entry: e, notice: form})
			if !e.frozen {
				e.stoppedAt = s.stamp.Tick
			}
			e.frozen, e.frozenAt = true, s.stamp
			if form == codec.Forget {
				e.forgets++
			}
		}
	}
	clear(s.moving[len(kept):])
	s.moving = kept
	return complete
}

// noticeFor returns what the receiver must be told of an object, if anything, and whether that may change.
func (s *Sender) noticeFor(e *entry) (form codec.Form, listed bool) {
	o := e.object
	if o == nil || s.table.Find(e.key) != o {
		if e.object = nil; e.sent == 0 || e.forgets >= mostForgets {
			s.discard(e)
		}
		if s.entries[e.key] != e { // its key may belong to another by now
			return 0, false
		}
		return codec.Forget, true
	}
	s.entryOf(o) // it may have been voided
	moving := e.shown.moving()
	e.restated = e.restated && (s.closed == nil || int32(s.closed.Tick-e.restatedAt) <= 0)
	switch {
	case !moving && !e.restated || e.frozen && !e.unacked && e.frozenAt == nil:
		return 0, false
	case e.shown.tick == s.stamp.Tick && !e.frozen:
		return 0, true
	case s.waitsForRoom(e):
		return s.noticeWhileWaiting(e), true
	case e.outdated(o) || !s.table.Sendable(o) || s.table.Standing(o) == world.Lapsed || moving && (s.table.HoldsAt(o) != s.stamp || s.stamp.Tick-e.shown.tick > s.horizon):
		return codec.Freeze, true
	case e.checkedAt != s.stamp:
		e.checkedAt, e.holds = s.stamp, s.shownPose(e, s.stamp.Tick).Deviation(o.State.Pose).Within(s.Tolerance)
	}
	if !e.holds {
		return codec.Freeze, true
	}
	return 0, true
}

// sweep finds entries whose objects have left the table.
func (s *Sender) sweep() {
	for range min(sweepPerRound+2*s.added, len(s.all)) {
		s.swept = (s.swept + 1) % len(s.all)
		if e := s.all[s.swept]; s.table.Find(e.key) != e.object {
			s.list(e)
		}
	}
	s.added = 0
}

// noticed handles the acknowledgement of a notice that went in the given frame.
func (s *Sender) noticed(e *entry, form codec.Form, number uint64) {
	switch {
	case e.newest > number: // an update has followed it
	case form == codec.Freeze:
		e.frozenAt, e.unacked = nil, false
	case e.object == nil:
		s.discard(e)
	}
}

func (s *Sender) discard(e *entry) {
	if s.entries[e.key] != e {
		return
	}
	delete(s.entries, e.key)
	last := s.all[len(s.all)-1]
	s.all[e.index], last.index = last, e.index
	s.all[len(s.all)-1] = nil
	s.all = s.all[:len(s.all)-1]
}

var _ world.Output = (*Sender)(nil)
