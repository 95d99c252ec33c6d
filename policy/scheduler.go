// Package policy decides what is worth sending to a player, and in what order.
// It knows nothing of bytes or sockets, and has no clock of its own.
//
// Each round, every object passes the same stages: is it relevant, is anything
// owed for it, does its rate allow an update, and how does it rank.
package policy

import (
	"time"

	"snaprelay/world"
)

// Scale relates a game's units to the config's.
type Scale struct {
	UnitsPerMetre float32
	TickRate      float32
	// LongestSilence is how long the client lets an object go without an update. Zero: for ever.
	LongestSilence time.Duration
	// RepeatsRest says that no state may travel reliably.
	RepeatsRest bool
}

// ToleranceIn returns the tolerance in a game's units.
func (s Settings) ToleranceIn(scale Scale) world.Deviation {
	return world.Deviation{Position: s.Tolerance.Position * scale.UnitsPerMetre, Rotation: s.Tolerance.Rotation}
}

// Scheduler plans the updates of one player.
type Scheduler struct {
	table     *world.Table
	receiver  world.Receiver
	scale     Scale
	tolerance world.Deviation
	radius    float32

	start   time.Time
	entries world.Notes[entry]
	ranking ranking
}

// entry is what the scheduler remembers of one object. Times count from Scheduler.start.
type entry struct {
	sentAt    time.Duration
	changedAt time.Duration
	owedSince time.Duration
	refreshAt time.Duration
	refresh   time.Duration // the wait that led to refreshAt
	sentTick  uint32
	roused    uint32
	version   uint32        // the newest that has been considered
	fate      world.Counter // why that version has not been sent
	unsent    bool
	everSent  bool
	owed      bool
	outside   bool // beyond the radius
	forced    bool // has come back inside it
	quiet     bool // nothing is owed until it changes or refreshAt comes
}

// NewScheduler returns a scheduler for the objects of a table, as a receiver shows them.
func NewScheduler(now time.Time, s Settings, scale Scale, table *world.Table, receiver world.Receiver) *Scheduler {
	return &Scheduler{
		table:     table,
		receiver:  receiver,
		scale:     scale,
		tolerance: s.ToleranceIn(scale),
		radius:    s.Radius * scale.UnitsPerMetre,
		start:     now,
	}
}

// Plan returns the updates that are owed, the most valuable first. The player's
// own objects are not among them. The caller may use the slice until the next Plan.
func (s *Scheduler) Plan(now time.Time) []world.Update {
	elapsed := now.Sub(s.start)
	s.ranking.reset()
	for o := range s.table.All() {
		e := s.entries.For(o)
		if e.roused != o.Roused {
			e.roused, e.quiet = o.Roused, false
		}
		if e.quiet && e.version == o.Version && elapsed < e.refreshAt && s.radius == 0 {
			continue
		}
		if o.Role != world.Owned && s.table.Sendable(o) {
			s.consider(elapsed, o, e)
			o.Owed = e.owed
		}
	}
	return s.ranking.order()
}

func (s *Scheduler) consider(now time.Duration, o *world.Object, e *entry) {
	if e.version != o.Version {
		s.noteChange(now, o, e)
	}
	silent := s.scale.LongestSilence > 0 && now-e.sentAt >= s.scale.LongestSilence/2
	if !s.relevant(o, e) && !silent {
		e.fate, e.owed = world.OutOfRange, false
		return
	}
	if e.quiet && now < e.refreshAt && !silent {
		return
	}
	view := s.receiver.View(o)
	need := s.need(now, o, e, view)
	final := need != needCorrection && !view.Coasting || s.table.Still(o)
	if silent && !view.Barred {
		need, final = needSignOfLife, s.table.Still(o)
	}
	if need == needNothing {
		e.fate, e.owed = world.WithinTolerance, false
		e.quiet = view.Settled && !view.Barred
		return
	}
	waking := !e.owed
	if waking {
		e.owed, e.owedSince = true, now
	}
	e.fate = world.Superseded
	if !silent && !s.rateAllows(now, o, e) {
		return
	}
	update := world.Update{
		Object:   o,
		Final:    final,
		Reliable: final && need != needRefresh && s.sleepsReliably(o),
		Waking:   waking,
	}
	s.ranking.add(update, need, s.score(now, o, e, need, view), now-e.owedSince)
}

// noteChange accounts for the states that the newest has replaced.
func (s *Scheduler) noteChange(now time.Duration, o *world.Object, e *entry) {
	if e.unsent {
		s.table.Counters[e.fate]++
	}
	if e.version != 0 {
		s.table.Counters[world.Superseded] += uint64(o.Version - e.version - 1)
	}
	e.version, e.changedAt, e.unsent, e.quiet = o.Version, now, true, false
}

// Sent tells the scheduler that an update of the present plan has left.
func (s *Scheduler) Sent(now time.Time, u world.Update) {
	o := u.Object
	o.Owed = false
	e := s.entries.For(o)
	e.sentAt, e.sentTick = now.Sub(s.start), s.table.HoldsAt(o).Tick
	s.scheduleRefresh(u, e)
	e.everSent, e.unsent, e.owed, e.forced, e.quiet = true, false, false, false, false
}
