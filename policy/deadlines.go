package policy

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// waiter is a claim of an object with a MaxWait.
type waiter struct {
	claim
	left time.Duration
}

// pace measures how quickly the link takes updates while more are waiting.
type pace struct {
	tick          uint64
	began         time.Duration // the present send tick
	sent, waiting int           // in it

	updates, seconds float64       // of the send ticks that left some waiting, lately
	stalled          time.Duration // the send ticks in a row that took nothing
	longestStall     time.Duration // lately
}

// plan closes the account of a send tick once another has begun.
func (p *pace) plan(now time.Duration, tick uint64) {
	if tick == p.tick {
		return
	}
	const memory = 0.9
	length := now - p.began
	if p.waiting > 0 {
		p.updates, p.seconds = p.updates*memory+float64(p.sent), p.seconds*memory+length.Seconds()
	}
	if p.stalled += length; p.sent > 0 || p.waiting <= 0 {
		p.stalled = 0
	}
	p.longestStall = max(p.longestStall-length/256, min(p.stalled, time.Second))
	p.tick, p.began, p.sent = tick, now, 0
}

// takes returns how many updates can be counted on to leave in some time.
func (p *pace) takes(d time.Duration) int {
	const trusted = 0.9 // updates differ in size
	if p.seconds == 0 {
		return 1 << 30 // nothing has had to wait
	}
	return int(math.Round(trusted * p.updates / p.seconds * d.Seconds()))
}

// offerWaiters puts first the updates that would miss their MaxWait if they were left for later rounds.
// When many fall due together, that is rounds ahead of their deadline.
func (s *Scheduler) offerWaiters(now time.Duration) {
	if len(s.waiters) == 0 {
		return
	}
	slices.SortStableFunc(s.waiters, func(a, b waiter) int { return cmp.Compare(a.left, b.left) })
	interval, urgent, demand := s.clock.interval, 0, 0.0
	for i := range s.waiters {
		demand += 1 / max(s.waiters[i].update.Object.Treatment.MaxWait, interval).Seconds()
		// A deadline that falls on a round, give or take its jitter, is kept by that round.
		usable := max(s.waiters[i].left+interval/8-s.pace.longestStall, 0).Truncate(interval)
		if usable == 0 {
			urgent = i + 1
		} else {
			urgent = max(urgent, i+1-s.pace.takes(usable-interval/3))
		}
	}
	// Deadlines that the budget cannot keep must not shut out everything else.
	pressing := needInTime
	if s.waiters[0].left < -interval && demand > float64(s.pace.takes(time.Second)) {
		pressing = needNow
	}
	for i := range s.waiters {
		c := &s.waiters[i].claim
		if i < urgent {
			c.need = pressing
		}
		s.offer(now, c, s.entries.For(c.update.Object))
	}
	clear(s.waiters)
	s.waiters = s.waiters[:0]
}
