package records

import (
	"time"

	"snaprelay/world"
)

// reorderTime is how long older ticks can go on arriving, with no newer one, and still be stragglers.
const reorderTime = 100 * time.Millisecond

// Move is what a host's tick has done since its newest round.
type Move uint8

// The moves. Each from Advanced on starts a round.
const (
	Stayed   Move = iota // the message is more of the newest round
	Late                 // the message belongs to an earlier round
	Advanced             // by any amount
	Paused               // the host has begun another round under the same tick
	Rewound              // the host counts on from an earlier tick
)

// Ticks follows a host's tick, which may wrap, stand still, jump or start again.
// The number alone cannot tell a pause from a second part, or a restart from a straggler, so the timing does.
type Ticks struct {
	started      bool
	last         uint64
	began, heard time.Time
	lateSince    time.Time // the first of the late messages since began
	paused       bool
}

// Tick is what one message shows of the host's tick.
type Tick struct {
	Value uint64
	Bits  int
	// Period is the expected time between rounds, or zero if unknown.
	Period time.Duration
	// Ordered says that the message cannot have been overtaken on its way.
	Ordered bool
	// Contradicts says that the message cannot be part of the newest round.
	Contradicts bool
	// Reach is how many ticks behind a straggler can be. Zero: any number.
	Reach int64
}

// Judge returns the move that a message shows, and how many ticks it is ahead of the newest round.
// Call Begin if a round starts with it.
func (t *Ticks) Judge(now time.Time, tick Tick) (Move, int64) {
	spare := 64 - tick.Bits
	ahead := int64(tick.Value-t.last) << spare >> spare
	apart := now.Sub(t.heard) >= max(tick.Period/2, roundGap/2)
	overdue := now.Sub(t.began) >= max(tick.Period*3/2, roundGap)
	t.heard = now
	switch {
	case !t.started || ahead > 0:
		return Advanced, ahead
	case ahead == 0 && (tick.Contradicts || apart && (overdue || t.paused)):
		return Paused, 0
	case ahead == 0:
		return Stayed, 0
	}
	if t.lateSince.IsZero() {
		t.lateSince = now
	}
	if tick.Reach > 0 && ahead <= -tick.Reach || tick.Ordered && apart || now.Sub(t.lateSince) >= max(reorderTime, tick.Period/2) {
		return Rewound, ahead
	}
	return Late, ahead
}

// Begin notes that a round has started under a tick.
func (t *Ticks) Begin(now time.Time, value uint64) {
	*t = Ticks{started: true, last: value, began: now, heard: now, paused: t.Holds(value)}
}

// Holds reports whether the newest round has a tick.
func (t *Ticks) Holds(value uint64) bool { return t.started && value == t.last }

// Age returns how long ago the newest round started.
func (t *Ticks) Age(now time.Time) time.Duration { return now.Sub(t.began) }

// Restart drops the states from before a host started again. Sent now, their
// ticks would make the client take everything that follows for older.
func Restart(table *world.Table) {
	for o := range table.All() {
		table.Withdraw(o)
	}
}
