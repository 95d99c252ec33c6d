package world

import (
	"iter"
	"time"
)

// Agenda lets one part pass over the objects that it has nothing to do for. Most of
// a large world is at rest, and merely looking at each object would be a cache miss.
type Agenda struct {
	slots []postponement
}

type postponement struct {
	until time.Duration
	stirs uint32
}

// Postpone leaves an object out of Due until some time, unless its record changes or it is roused or voided.
func (a *Agenda) Postpone(t *Table, o *Object, until time.Duration) {
	if missing := int(o.slot) + 1 - len(a.slots); missing > 0 {
		a.slots = append(a.slots, make([]postponement, missing)...)
	}
	a.slots[o.slot] = postponement{until, t.stirs[o.slot]}
}

// Clear makes every object due.
func (a *Agenda) Clear() { clear(a.slots) }

// Due iterates over the objects that are not postponed, in the order of All.
func (a *Agenda) Due(t *Table, now time.Duration) iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		for slot := 0; slot < len(t.stirs); slot++ {
			if slot < len(a.slots) {
				slot += postponed(a.slots[slot:], t.stirs[slot:], now)
			}
			if slot < len(t.stirs) && t.slots[slot] != nil && !yield(t.slots[slot]) {
				return
			}
		}
	}
}

// postponed counts the slots before the first that is due.
func postponed(slots []postponement, stirs []uint32, now time.Duration) int {
	slots = slots[:min(len(slots), len(stirs))]
	for i, p := range slots {
		if p.stirs != stirs[i] || now >= p.until {
			return i
		}
	}
	return len(slots)
}
