package pipeline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"snaprelay/internal/edge/motion"
	"snaprelay/shaping"
	"snaprelay/world"
)

const (
	// leastShare of the rate is for state, whatever else is being sent.
	leastShare = 1.0 / 3
	// shortestHorizon and longestHorizon bound how long one round's packets may take on a link with a limit.
	shortestHorizon, longestHorizon = 15 * time.Millisecond, 100 * time.Millisecond
	// openHorizon takes their place where no limit is known, since the rate will then rise.
	openHorizon = 400 * time.Millisecond
	// othersMemory is over how long the other traffic is averaged.
	othersMemory = 500 * time.Millisecond
)

// budget follows how much of the link packets of motion may take.
type budget struct {
	waiting    int // bytes of them in the shaper
	rate       float64
	busyUntil  time.Time // by those that have been sent, at that rate
	others     float64   // bytes a second
	wire, own  uint64    // the shaper's total at the last look, and what packets have added since
	lookedAt   time.Time
	overtakers []uint64
}

func (b *budget) spend(now time.Time, size, wire int) {
	if b.busyUntil.Before(now) {
		b.busyUntil = now
	}
	if b.waiting, b.own = b.waiting+size, b.own+uint64(wire); b.rate > 0 {
		b.busyUntil = b.busyUntil.Add(time.Duration(float64(wire) / b.rate * float64(time.Second)))
	}
}

// room returns the bytes that can leave before the next round. It is negative while earlier rounds are in the way.
func (b *budget) room(now time.Time, shaper *shaping.Shaper, most int, period time.Duration) float64 {
	_, wire := shaper.Sent()
	if elapsed := now.Sub(b.lookedAt); elapsed > 0 {
		share := 1 - math.Exp(-elapsed.Seconds()/othersMemory.Seconds())
		b.others += ((float64(wire)-float64(b.wire)-float64(b.own))/elapsed.Seconds() - b.others) * share
		b.wire, b.own, b.lookedAt = wire, 0, now
	}
	rate, horizon := float64(shaper.Rate()), min(max(period, shortestHorizon), longestHorizon)
	if b.rate = max(rate-max(b.others, 0), rate*leastShare); most > 0 {
		b.rate = min(b.rate, float64(most))
	} else if !shaper.Limited() {
		horizon, b.busyUntil = openHorizon, now
	}
	return b.rate*max(horizon, period).Seconds() - max(b.rate*b.busyUntil.Sub(now).Seconds(), float64(b.waiting))
}

// ration leaves out the unreliable motion that the policy withholds or the link has no room for, and returns the messages to send.
func (l *outlined) ration(now time.Time, messages []passing) []passing {
	round := shaping.Round{Start: now, Period: l.table.Newest().Period}
	room := l.budget.room(now, l.shaper, l.options.Shaping.SnapshotRate, round.Period) - float64(l.overhead.Cost(0))
	l.totals.QueueTime.note(l.shaper.Link().QueueTime)
	wanted := 0.0
	for _, m := range messages {
		if m.state != nil {
			wanted += float64(l.encoder.Estimate(m.state))
		}
	}
	withHeaders := 1 + float64(l.overhead.Cost(0))/float64(l.overhead.Payload)
	short := wanted*withHeaders > room
	var leftOver []world.Update
	switch {
	case room < 0 || l.encoder.Busy():
		messages = slices.DeleteFunc(messages, l.skip)
		leftOver = l.roll.everything[:]
	case short || l.rationed || l.overridden:
		leftOver = l.choose(now, messages, room/withHeaders)
		messages = slices.DeleteFunc(messages, l.thin)
	}
	for _, m := range messages {
		l.charge(m.state)
	}
	l.shaper.Schedule(leftOver, round) // only for its count of the rounds that were saturated
	l.shaper.Unschedule()
	return messages
}

// skip gives up a message if it is unreliable state.
func (l *outlined) skip(m passing) bool {
	if m.state == nil || m.Delivery == world.Reliable {
		return false
	}
	l.table.Counters[world.Superseded] += uint64(len(m.state.Pieces))
	m.word.owe(m.state)
	return true
}

// choose marks the objects whose motion is to go, and returns the updates for which there is no room.
func (l *outlined) choose(now time.Time, messages []passing, room float64) []world.Update {
	l.roll.round++
	for _, m := range messages {
		if m.state == nil {
			continue
		}
		for i := range m.state.Pieces {
			p := &m.state.Pieces[i]
			// A row that the player's end has yet to acknowledge has nothing to fall back on.
			if o := p.Row.Object; o != nil && m.Delivery != world.Reliable && o.Role != world.Owned && l.encoder.Known(m.state, p) {
				l.roll.notes.For(o).offered = l.roll.round
			} else {
				room -= l.encoder.Cost(m.state, p)
			}
		}
	}
	l.roll.planning = true
	plan := l.Plan(now)
	l.roll.planning = false
	for i, u := range plan {
		note := l.roll.notes.For(u.Object)
		if note.offered != l.roll.round {
			continue
		}
		// One goes regardless, so that a link which barely carries the rest of the messages still shows something move.
		if room -= l.encoder.Cost(note.message, note.piece); room < 0 && i > 0 {
			return plan[i:]
		}
		note.chosen = l.roll.round
		l.Scheduler.Sent(now, u)
	}
	return nil
}

// thin leaves out of a message the motion that has not been chosen. It reports whether the message is better not sent at all:
// one about a single object, which would be no newer for it, and might make the client ignore its repeat.
func (l *outlined) thin(m passing) bool {
	if m.state == nil || m.Delivery == world.Reliable {
		return false
	}
	objects, wrong := 0, 0
	for i := range m.state.Pieces {
		p := &m.state.Pieces[i]
		if p.Row.Object == nil {
			continue
		}
		objects++
		if note := l.roll.notes.For(p.Row.Object); note.chosen == l.roll.round && note.message == m.state {
			continue
		}
		if off, lacking := l.encoder.Omit(m.state, p); lacking {
			if m.word.owe(m.state); !off.Within(l.settings.ToleranceIn(l.scale)) {
				wrong++
			}
		}
	}
	return m.word != nil && objects == 1 && wrong == 1
}

// View implements world.Receiver. An object can be sent only with a message that lists it.
func (l *outlined) View(o *world.Object) world.View {
	note := l.roll.notes.For(o)
	switch {
	case note.message == nil || !l.roll.planning && !note.omitted:
		return world.View{Settled: true}
	case l.roll.planning && note.offered != l.roll.round:
		return world.View{Barred: true, Behind: true}
	}
	return l.encoder.View(note.message, note.piece)
}

// charge counts what a message's objects take.
func (l *outlined) charge(m *motion.Message) {
	if m == nil {
		return
	}
	for i := range m.Pieces {
		p := &m.Pieces[i]
		if !p.Omitted() {
			l.totals.Bytes.AfterPolicy += uint64(p.Size())
		}
		if o := p.Row.Object; o != nil {
			if l.roll.notes.For(o).omitted = p.Omitted(); p.Moved && !p.Omitted() {
				c := l.costs.For(o)
				c.updates, c.bytes = c.updates+1, c.bytes+uint64(cmp.Or(l.encoder.RowBytes(), 1))
			}
		}
	}
}
