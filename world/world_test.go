package world

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"
)

func newTable(limit int) *Table {
	return NewTable(limit, func(Traits) Treatment { return DefaultTreatment() })
}

func advance(t *Table, tick uint32, complete bool) *Stamp {
	stamp := &Stamp{Tick: tick, HasTick: true}
	t.Advance(stamp, complete)
	return stamp
}

func TestAStateTakesANewerStampOnlyWhileRoundsAreComplete(t *testing.T) {
	table := newTable(1)
	o, _ := table.Add(1, Traits{})
	first := advance(table, 3, false)
	table.Update(o, &State{Stamp: first, Record: []byte{1}})

	if second := advance(table, 6, true); table.HoldsAt(o) != second || !table.Still(o) {
		t.Errorf("left out of a complete round: holds at %d, still %v", table.HoldsAt(o).Tick, table.Still(o))
	}
	advance(table, 30, false)
	advance(table, 33, true)
	if table.HoldsAt(o) != first {
		t.Errorf("after a gap it holds at %d, want 3", table.HoldsAt(o).Tick)
	}
}

func TestAWakingObjectHeldItsPoseUntilTheRoundBefore(t *testing.T) {
	table := newTable(1)
	o, _ := table.Add(1, Traits{})
	rest := Pose{Position: Vec3{1, 2, 3}}
	table.Update(o, &State{Stamp: advance(table, 3, false), Pose: rest, Record: []byte{1}})
	advance(table, 6, true)
	before := advance(table, 9, true)
	table.Update(o, &State{Stamp: advance(table, 12, true), Record: []byte{2}})
	if o.FormerStamp != before || o.Former != rest || table.Still(o) {
		t.Errorf("former pose %v at %d, still %v", o.Former, o.FormerStamp.Tick, table.Still(o))
	}
}

func TestStateWaitsForTheMessageThatReleasedIt(t *testing.T) {
	table := newTable(1)
	o, _ := table.Add(1, Traits{})
	table.Hold(o)
	table.Update(o, &State{Stamp: advance(table, 3, false), Record: []byte{1}})
	table.Decoding(5)
	table.Release(o)
	if table.Delivered(4); table.Sendable(o) {
		t.Error("sendable before its message was delivered")
	}
	revision := table.Revision()
	if table.Delivered(5); !table.Sendable(o) || table.Revision() == revision {
		t.Error("the delivery did not make it sendable and prompt a new plan")
	}
}

func TestNotesDoNotOutliveTheirObject(t *testing.T) {
	table := newTable(1)
	var notes Notes[int]
	first, _ := table.Add(1, Traits{})
	*notes.For(first) = 7
	if _, err := table.Add(2, Traits{}); !errors.Is(err, ErrTableFull) {
		t.Errorf("past the limit: %v", err)
	}
	table.Remove(first)
	second, _ := table.Add(1, Traits{})
	if got := *notes.For(second); got != 0 {
		t.Errorf("the new object inherited the note %d", got)
	}
}

func TestTinyAndOppositeRotationsAreMeasuredTruly(t *testing.T) {
	start := Identity.Turn(Vec3{0.3, -1, 2})
	for _, angle := range []float32{1e-4, 0.01, 3} {
		turned := start.Turn(Vec3{0, angle, 0})
		negated := Quat{-turned[0], -turned[1], -turned[2], -turned[3]}
		for _, q := range []Quat{turned, negated} {
			if got := start.Angle(q); math.Abs(float64(got-angle)) > 1e-6+1e-5*float64(angle) {
				t.Errorf("a turn of %g measures %g", angle, got)
			}
		}
	}
}

func TestAPostponedObjectIsDueOnceItChangesOrItsTimeComes(t *testing.T) {
	for name, stir := range map[string]func(*Table, *Object){
		"changed": func(table *Table, o *Object) { table.Update(o, &State{Stamp: table.Newest(), Record: []byte{2}}) },
		"roused":  (*Table).Rouse,
		"voided":  (*Table).Void,
		"replaced": func(table *Table, o *Object) {
			table.Remove(o)
			_, _ = table.Add(2, Traits{})
		},
	} {
		table, agenda := newTable(1), new(Agenda)
		due := func(now time.Duration) int { return len(slices.Collect(agenda.Due(table, now))) }
		o, _ := table.Add(1, Traits{})
		table.Update(o, &State{Stamp: advance(table, 3, false), Record: []byte{1}})
		agenda.Postpone(table, o, time.Second)
		table.Repeat(o, advance(table, 6, true))
		if due(time.Second-1) != 0 || due(time.Second) != 1 {
			t.Errorf("due: %d just before its time and %d at it, want 0 and 1", due(time.Second-1), due(time.Second))
		}
		if stir(table, o); due(0) != 1 {
			t.Errorf("an object that was %s is not due", name)
		}
	}
}
