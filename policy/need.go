package policy

import (
	"time"

	"snaprelay/world"
)

// need is why an object is owed.
type need uint8

const (
	needNothing    need = iota
	needInTime          // it must go in this round, for every MaxWait to be kept
	needNow             // the client is about to give it up, or the budget cannot keep its MaxWait
	needCorrection      // the client's picture is wrong
	needFirstState      // it is at rest, and the client may not know where
	needSettling        // the picture is right if the last update arrived, which nothing guarantees
	needRefresh         // the client may have discarded it, for want of the object
)

const (
	// An object is settled once its record has been the same for restAfter. One
	// that only trembles within tolerance is settled when no update has been needed for calmAfter.
	restAfter = 200 * time.Millisecond
	calmAfter = 600 * time.Millisecond

	// A resting state that went reliably is repeated only for a client that
	// did not have the object yet, which gets less likely as time passes.
	firstRefresh   = 4 * time.Second
	longestRefresh = 16 * time.Second

	// One that went unreliably is repeated soon, to outlast a loss.
	firstRepeat   = 100 * time.Millisecond
	longestRepeat = 2 * time.Second
	// fewestRepeats is how many slow ones there must be time for.
	fewestRepeats = 8
)

// need returns why an object is owed, and the update that would settle that.
func (s *Scheduler) need(now time.Duration, o *world.Object, e *entry, view world.View) (need, world.Update) {
	n := s.reason(now, o, e, view)
	final := n != needCorrection || s.table.Still(o)
	reliable := final && n != needRefresh && s.sleepsReliably(o)
	return n, world.Update{Object: o, Final: final && n != needNothing, Reliable: reliable && n != needNothing}
}

func (s *Scheduler) reason(now time.Duration, o *world.Object, e *entry, view world.View) need {
	anyChange := s.stages.Owed != OwedVisible || s.tolerance == world.Deviation{} || s.rechecked(o)
	wrong := !view.Deviation.Within(s.tolerance) || view.Behind && anyChange
	switch {
	case view.Barred:
		return needNothing
	case view.Missing && !e.everSent && s.table.Still(o):
		return needFirstState
	case view.Missing || wrong || view.Due || e.forced || s.owesRepeat(o, e):
		return needCorrection
	case s.owesRecheck(now, o, e):
		return needSettling
	case view.Coasting:
		return needNothing
	case !view.Settled && (now-e.changedAt >= restAfter || now-e.sentAt >= calmAfter):
		return needSettling
	case now >= e.refreshAt:
		return needRefresh
	}
	return needNothing
}

// mayBeGone reports whether an update must wait until the host shows that the client still has the object.
func (s *Scheduler) mayBeGone(o *world.Object, e *entry) bool {
	standing := s.table.Standing(o)
	return standing == world.Lapsed || standing == world.Doubtful && (!e.unsent || e.fate == world.WithinTolerance)
}

// owesRepeat reports whether an unchanged state has yet to be sent often enough, in rounds of its own.
// One reliable send stands for all of them.
func (s *Scheduler) owesRepeat(o *world.Object, e *entry) bool {
	return s.stages.Owed == OwedRepeated && !e.dormant && int(e.repeats) < s.stages.Repeats && s.table.HoldsAt(o).Tick != e.sentTick
}

// sleepsReliably reports whether an object's final state may be resent by the
// transport. A client's physics can only use a state while it is new.
func (s *Scheduler) sleepsReliably(o *world.Object) bool {
	return o.Treatment.Dormant && o.Role != world.Simulated && !s.scale.RepeatsRest
}

// mayBackOff reports whether the wait may grow after a refresh that is due already, as it is in each of a silent
// host's rare plans. A state that is soon to be withdrawn needs all the repeats that it can get until then.
func (s *Scheduler) mayBackOff(o *world.Object, e *entry) bool {
	return e.everSent && s.table.Keeps(o, fewestRepeats*longestRepeat)
}

// scheduleRefresh sets when an object that has just been sent is next sent unchanged.
func (s *Scheduler) scheduleRefresh(u world.Update, e *entry) {
	first, longest := firstRepeat, longestRepeat
	switch {
	case s.stages.Owed == OwedRepeated && (!u.Final || !s.sleepsReliably(u.Object)):
		e.refreshAt = e.sentAt + time.Duration(s.stages.RefreshRounds)*s.clock.interval - s.clock.interval/2
		return
	case !u.Final:
		first = longest // it is corrected or settled before then
	case s.sleepsReliably(u.Object):
		first, longest = firstRefresh, longestRefresh
	}
	if e.quiet {
		e.refresh = min(4*e.refresh, longest)
	} else {
		e.refresh = first
	}
	if silence := s.scale.LongestSilence; silence > 0 {
		e.refresh = min(e.refresh, silence/3) // one may be lost
	}
	// Objects that were sent together are spread over the second half of the wait.
	spread := uint64(u.Object.Key) * 0x9E3779B97F4A7C15 >> 56
	wait := e.refresh - time.Duration(uint64(e.refresh)*spread/512)
	if most := s.scale.RestInterval; most > 0 && u.Final && u.Object.State.Pushable {
		if wait = min(wait, most); !u.Object.Treatment.Dormant {
			wait = 0
		}
	}
	e.refreshAt = e.sentAt + wait
}
