// Package policy decides what is worth sending to a player, and in what order.
// It knows nothing of bytes or sockets, and has no clock of its own.
//
// Each round, every object passes the same stages: is it relevant (filter.go),
// is anything owed for it (need.go), does its rate allow an update (gates.go),
// and how does it rank (ranking.go). A preset is one way to set them.
package policy

import (
	"math/rand/v2"
	"slices"
	"time"

	"snaprelay/world"
)

// Scale relates a game's units to the config's.
type Scale struct {
	UnitsPerMetre float32
	TickRate      float32
	// Forward is where an object with no rotation faces. Zero means along z.
	Forward world.Vec3
	// LongestSilence is how long the client lets an object go without an update. Zero: for ever.
	LongestSilence time.Duration
	// RepeatsRest says that no state may travel reliably.
	RepeatsRest bool
	// RestInterval is the longest between two repeats of a resting state that is Pushable.
	RestInterval time.Duration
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
	settings  Settings
	stages    Stages
	tolerance world.Deviation
	overrides map[*world.Object]Override

	start   time.Time
	clock   sendClock
	viewer  viewer
	random  *rand.Rand
	entries world.Notes[entry]
	timings world.Notes[timing]
	origins world.Notes[world.Pose] // where the first state put an object that is displaced
	agenda  world.Agenda
	ranking ranking
	waiters []waiter
	pace    pace
	balance balance
	unsure  bool // what was quiet under other settings may not be now

	shortUntil time.Duration // the budget has been too small for what is owed
	prefetched time.Duration // keeps the compiler from dropping the reads
}

// entry is what the scheduler remembers of one object. Times count from Scheduler.start.
type entry struct {
	version uint32 // the newest that has been considered
	roused  uint32
	fate    world.Counter // why that version has not been sent

	unsent    bool
	everSent  bool
	owed      bool
	waiting   bool // since owedSince, which a doubt about the object interrupts but does not restart
	pending   bool // it has passed the rate gates, and waits for room
	outside   bool // beyond the radius
	forced    bool // has come back inside it
	quiet     bool // nothing is owed until it changes or refreshAt comes
	dormant   bool // its last update was a reliable final one
	displaced bool // it has changed before its first update
	repeats   uint8
	missed    [world.Properties]uint8 // updates that left each property out

	refreshAt time.Duration
	refresh   time.Duration // the wait that led to refreshAt
	sentAt    time.Duration
	changedAt time.Duration
	owedSince time.Duration
	sentTick  uint32
	plannedIn uint32 // the send tick
}

func (e *entry) endWait() { e.owed, e.waiting, e.pending = false, false, false }

// timing is what only a radius or a frequency needs.
type timing struct {
	insideAt time.Duration
	nextAt   time.Duration // by its frequency
	wait     time.Duration // the same, as it adapts
}

// NewScheduler returns a scheduler for the objects of a table, as a receiver shows them.
func NewScheduler(now time.Time, s Settings, scale Scale, table *world.Table, receiver world.Receiver) *Scheduler {
	scheduler := &Scheduler{
		table: table, receiver: receiver, scale: scale, start: now,
		overrides: map[*world.Object]Override{}, random: rand.New(rand.NewPCG(1, 1)),
	}
	scheduler.Configure(s)
	return scheduler
}

// Configure replaces the settings, and keeps what has been sent. The rules are the table's to apply.
func (s *Scheduler) Configure(settings Settings) {
	s.settings, s.stages, s.tolerance, s.unsure = settings, settings.InForce(), settings.ToleranceIn(s.scale), true
}

// Plan returns the updates that are owed, the most valuable first. The player's
// own objects are not among them. The caller may use the slice until the next Plan.
func (s *Scheduler) Plan(now time.Time) []world.Update {
	elapsed := now.Sub(s.start)
	if !s.clock.open(elapsed, s.table.Newest(), s.stages) {
		return nil
	}
	s.ranking.begin()
	defer s.ranking.end()
	s.pace.plan(elapsed, s.clock.ticks)
	s.viewer = s.findViewer()
	s.balance.plan()
	watchAll := s.settings.Radius > 0 || s.unsure
	if watchAll {
		s.agenda.Clear()
	}
	s.ranking.due = slices.AppendSeq(s.ranking.due, s.agenda.Due(s.table, elapsed))
	s.prefetch(s.ranking.due)
	for _, o := range s.ranking.due {
		e := s.entries.For(o)
		if e.roused != o.Roused || s.unsure {
			e.roused, e.quiet = o.Roused, false
		}
		if e.quiet && e.version == o.Version && elapsed < e.refreshAt && !watchAll {
			s.agenda.Postpone(s.table, o, e.refreshAt)
			continue
		}
		if o.Role != world.Owned && s.table.Sendable(o) {
			s.consider(elapsed, o, e)
			o.Owed = e.owed
		}
	}
	s.unsure = false
	s.offerWaiters(elapsed)
	s.pace.waiting = len(s.ranking.candidates)
	return s.ranking.order(s.stages.Rank == RankError)
}

// prefetcher is a receiver that can do the same for its own notes.
type prefetcher interface{ Prefetch([]*world.Object) }

// prefetch has the processor wait for the notes on many objects at once. In a large world each is a cache miss.
func (s *Scheduler) prefetch(objects []*world.Object) {
	for _, o := range objects {
		s.prefetched += s.entries.For(o).owedSince + o.Treatment.MaxWait + time.Duration(len(o.Treatment.Format))
	}
	if receiver, ok := s.receiver.(prefetcher); ok {
		receiver.Prefetch(objects)
	}
}

func (s *Scheduler) consider(now time.Duration, o *world.Object, e *entry) {
	if e.version != o.Version {
		s.noteChange(now, o, e)
	}
	silent := s.scale.LongestSilence > 0 && now-e.sentAt >= s.scale.LongestSilence/2
	outside := !s.relevant(now, o, e) && !silent
	if outside && !s.owesStop(o, e) {
		e.fate = world.OutOfRange
		e.endWait()
		return
	}
	if e.quiet && now < e.refreshAt && !silent {
		return
	}
	view := s.receiver.View(o)
	if view.Missing && !e.everSent {
		// Until its first update, a client can only show an object where the scene or a spawn placed it.
		if view.Deviation = (world.Deviation{}); e.displaced {
			view.Deviation = o.State.Deviation(*s.origins.For(o))
		}
	}
	if view.Barred && view.Behind && e.owed && o.Role != world.Simulated {
		return // it has missed this round's packet, and its wait goes on
	}
	need, update := s.need(now, o, e, view)
	wrong := need == needCorrection
	if silent && !view.Barred {
		need, update.Final = needNow, s.table.Still(o)
	}
	if outside {
		need, update.Final, update.Reliable = needNow, true, !s.scale.RepeatsRest
	}
	update.Reliable = update.Reliable || view.Reliable
	if need != needNothing && s.mayBeGone(o, e) {
		e.owed, e.pending, e.quiet = false, false, false
		return
	}
	if need == needNothing || need == needRefresh && s.mayBackOff(o, e) {
		e.quiet = view.Settled && !view.Barred && !s.rechecked(o) && (s.stages.Owed != OwedRepeated || e.dormant || int(e.repeats) >= s.stages.Repeats)
	}
	if need == needNothing {
		e.fate = world.WithinTolerance
		e.endWait()
		return
	}
	if update.Waking = !e.owed; !e.waiting {
		e.owedSince = now
	}
	e.fate, e.owed, e.waiting = world.Superseded, true, true
	c := claim{update, need, view, wrong}
	if wait := o.Treatment.MaxWait; wait > 0 {
		// The change happened in the interval before it was seen.
		s.waiters = append(s.waiters, waiter{c, e.owedSince - s.clock.interval + wait - now})
	} else {
		s.offer(now, &c, e)
	}
}

// claim is an update that is owed.
type claim struct {
	update world.Update
	need   need
	view   world.View
	wrong  bool // it is a correction, whatever has made it urgent
}

// offer enters a claim in the ranking, if its object's rate allows.
func (s *Scheduler) offer(now time.Duration, c *claim, e *entry) {
	o := c.update.Object
	if c.need > needNow && !e.pending && !s.rateAllows(now, o, e) {
		return
	}
	s.foreseeGap(now, &c.update, e, c.need)
	e.pending = true
	s.chooseProperties(&c.update, e, c.view)
	s.ranking.add(c, s.score(now, o, e, c.need, c.view), s.priority(o), e, now)
}

// noteChange accounts for the states that the newest has replaced.
func (s *Scheduler) noteChange(now time.Duration, o *world.Object, e *entry) {
	if e.unsent {
		s.table.Counters[e.fate]++
	}
	if e.version != 0 {
		s.table.Counters[world.Superseded] += uint64(o.Version - e.version - 1)
		if !e.everSent && !e.displaced {
			e.displaced, *s.origins.For(o) = true, o.Former
		}
	}
	e.version, e.changedAt, e.unsent, e.quiet, e.repeats, e.fate = o.Version, now, true, false, 0, world.Superseded
}

// Sent tells the scheduler that an update of the present plan has left.
func (s *Scheduler) Sent(now time.Time, u world.Update) {
	o, elapsed := u.Object, now.Sub(s.start)
	e := s.entries.For(o)
	s.agenda.Postpone(s.table, o, 0)
	s.pace.sent++
	s.ranking.sent = (s.ranking.sent + 1) % reservedAtFirst
	s.pace.waiting--
	s.adaptFrequency(elapsed, o, e)
	e.sentAt, e.sentTick = elapsed, s.table.HoldsAt(o).Tick
	s.scheduleRefresh(u, e)
	e.notePropertiesSent(u)
	e.dormant = u.Reliable || e.dormant && e.repeats > 0
	e.repeats = min(e.repeats, 254) + 1
	e.everSent, e.unsent, e.forced, e.quiet, o.Owed = true, false, false, false, false
	e.endWait()
}

// Age returns how long an update for an object has been waiting, or zero if none is.
func (s *Scheduler) Age(now time.Time, o *world.Object) time.Duration {
	if e := s.entries.For(o); e.owed {
		return now.Sub(s.start) - e.owedSince
	}
	return 0
}
