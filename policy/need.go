package policy

import (
	"time"

	"snaprelay/world"
)

// need is why an object is owed.
type need uint8

const (
	needNothing    need = iota
	needSignOfLife      // the client is about to give it up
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
)

func (s *Scheduler) need(now time.Duration, o *world.Object, e *entry, view world.View) need {
	wrong := !view.Deviation.Within(s.tolerance) || view.Behind && s.tolerance == world.Deviation{}
	switch {
	case view.Barred:
		return needNothing
	case view.Missing && !e.everSent && s.table.Still(o):
		return needFirstState
	case view.Missing || wrong || view.Due || e.forced:
		return needCorrection
	case view.Coasting:
		return needNothing
	case !view.Settled && (now-e.changedAt >= restAfter || now-e.sentAt >= calmAfter):
		return needSettling
	case now >= e.refreshAt:
		return needRefresh
	}
	return needNothing
}

// sleepsReliably reports whether an object's final state may be resent by the
// transport. A client's physics can only use a state while it is new.
func (s *Scheduler) sleepsReliably(o *world.Object) bool {
	return o.Treatment.Dormant && o.Role != world.Simulated && !s.scale.RepeatsRest
}

// scheduleRefresh sets when an object that has just been sent is next sent unchanged.
func (s *Scheduler) scheduleRefresh(u world.Update, e *entry) {
	first, longest := firstRepeat, longestRepeat
	switch {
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
	e.refreshAt = e.sentAt + e.refresh - time.Duration(uint64(e.refresh)*spread/512)
}
