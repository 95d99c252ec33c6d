package frame

import (
	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

// A round that has no room for every correction can do three things about the rest: freeze
// them, let their reconstructions stand, or stay unclosed, so that nothing is reconstructed at its tick.

const (
	// freezeGain is how many times nearer the truth a Freeze must leave an object. Its repeats cost half an update.
	freezeGain = 2
	// bridgedShare is the part of a reconstruction's error that is left if the client interpolates across its tick.
	bridgedShare = 0.3
	// mostUnclosed bounds the rounds in a row that are left unclosed, since notices wait for one that closes.
	mostUnclosed = 3
)

// Tolerate says that a plan of the newest round was ranked by error. If there is no room for one of its updates, a client
// that interpolates may go on getting that object's reconstruction beyond the tolerance: that is mostly nearer the truth than stopping.
func (s *Sender) Tolerate(plan []world.Update) {
	for i := range plan {
		s.entryOf(plan[i].Object).toleratedAt = s.table.Newest()
	}
}

// waitsForRoom reports whether all that the receiver lacks of a moving object is a correction that has been tolerated.
func (s *Sender) waitsForRoom(e *entry) bool {
	o := e.object
	return e.toleratedAt == s.stamp && e.shown.tick != s.stamp.Tick && s.table.Habits.Interpolates && e.shown.moving() && !e.frozen &&
		o != nil && !e.lacksData(o) && s.table.Sendable(o) && s.table.HoldsAt(o) == s.stamp
}

// noticeWhileWaiting freezes such an object only if its reconstruction is running away from the truth.
func (s *Sender) noticeWhileWaiting(e *entry) codec.Form {
	stopsByItself := s.stamp.Tick-e.shown.tick > s.horizon
	if stopsByItself || s.missAt(e, s.stamp.Tick) <= freezeGain*s.missAt(e, s.lastShown(e)) {
		return 0
	}
	return codec.Freeze
}

// staysUnclosed reports whether the client is better off with none of this round's reconstructions. One that
// interpolates loses little by a single round without, and by the next there may have been room for the corrections.
func (s *Sender) staysUnclosed() bool {
	if s.judged != s.stamp {
		if s.judged = s.stamp; s.unclosed < mostUnclosed && !s.table.Habits.MindsGaps && s.before != nil && s.closingHarms() {
			s.unclosed++
		} else {
			s.unclosed = 0
		}
	}
	return s.unclosed > 0
}

func (s *Sender) closingHarms() bool {
	short := false
	for i := 0; i < len(s.moving) && !short; i++ {
		short = s.waitsForRoom(s.moving[i])
	}
	if !short {
		return false
	}
	// Interpolating cuts the corner of any curve. A body is taken to have half of gravity's acceleration.
	period := s.seconds(s.before.Tick, s.stamp.Tick)
	corner := s.Gravity.Length() * period * period / 4 / s.Tolerance.Position
	var closed, unclosed float32
	for _, e := range s.moving {
		if e.object == nil || !e.shown.moving() || e.shown.tick == s.stamp.Tick || e.frozen {
			continue
		}
		miss := s.missAt(e, s.shownAt(e, s.stamp.Tick))
		closed += miss
		if last := s.lastShown(e); last == s.before.Tick {
			unclosed += bridgedShare*miss + corner
		} else {
			unclosed += s.missAt(e, last)
		}
	}
	return unclosed < closed
}

// missAt returns how many tolerances an object's reconstruction at some tick is from its newest state.
func (s *Sender) missAt(e *entry, tick uint32) float32 {
	d := s.shownPose(e, tick).Deviation(e.object.State.Pose)
	return d.Position/s.Tolerance.Position + d.Rotation/s.Tolerance.Rotation
}

// lastShown returns the newest tick at which the receiver has had an object, before the open round.
func (s *Sender) lastShown(e *entry) uint32 {
	if s.closed != nil && int32(s.closed.Tick-e.shown.tick) > 0 {
		return s.shownAt(e, s.closed.Tick)
	}
	return e.shown.tick
}

// shownAt returns the tick whose reconstruction stands at a later one. It stops at a Freeze, and at the horizon.
func (s *Sender) shownAt(e *entry, tick uint32) uint32 {
	if e.frozen {
		tick = e.stoppedAt
	}
	if int32(tick-e.shown.tick) > int32(s.horizon) {
		return e.shown.tick + s.horizon
	}
	return tick
}
