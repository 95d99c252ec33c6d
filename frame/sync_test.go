package frame

import (
	"slices"
	"testing"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

func at(x float32) world.State { return posed(world.Vec3{x, 1, 0}) }

func (l *link) idle(rounds int) {
	for range rounds {
		l.round()
	}
}

func (l *link) wantShown(key world.Key, x float32) *world.Sighting {
	l.Helper()
	seen := l.last(key)
	if seen == nil || seen.State.Stamp.Tick != l.tick || seen.State.Position.Distance(at(x).Position) > fine.Position {
		l.Fatalf("object %d is shown as %+v, want x = %g at tick %d", key, seen, x, l.tick)
	}
	return seen
}

func TestALostCorrectionIsRepairedByTheNextAcknowledgement(t *testing.T) {
	l := newLink(t, settingsFor(fine))
	l.round(at(0))
	l.idle(10)
	asleep := at(5)
	asleep.Asleep = true
	l.withhold(func() { l.round(asleep) })
	if l.round(); l.last(1) != nil {
		t.Fatal("repaired before the loss could be known")
	}
	l.round()
	l.wantShown(1, 5)
}

func TestALossBeforeTheHostFallsSilentIsFoundByAPoll(t *testing.T) {
	l := newLink(t, settingsFor(fine))
	l.withhold(func() { l.round(at(5)) })
	l.now = l.sender.Poll(l.now)
	l.flush(plenty)
	l.flush(plenty)
	l.wantShown(1, 5)
	if wake := l.sender.Poll(l.now); !wake.IsZero() {
		t.Errorf("with nothing in flight, the next poll is at %v", wake)
	}
}

func TestARestingStateOfAnOlderTickReplacesAReconstructionThatOvershot(t *testing.T) {
	l := newLink(t, settingsFor(fine))
	for i := range 5 {
		l.round(at(float32(i) / 10))
	}
	asleep := at(0.45)
	asleep.Asleep = true
	l.withhold(func() { l.round(asleep) })
	l.advance(false)                                               // the host sends it no more
	for _, frame := range l.withhold(func() { l.flush(plenty) }) { // before any acknowledgement
		l.deliver(frame)
	}
	l.wantShown(1, 0.6)
	l.advance(false)
	l.flush(plenty)
	l.wantShown(1, 0.45)
}

func TestAWakingObjectIsToldFromASlowlyUpdatedOne(t *testing.T) {
	for silence, want := range map[int]bool{4: false, 11: false, 12: true} { // rounds; the threshold is 600 ms
		l := newLink(t, settingsFor(fine))
		l.treatment.Strategy = Off
		for i := range 3*silence + 1 {
			l.advance(true)
			if l.put(1, at(float32(i+1))); i%silence == 0 || i == 1 {
				l.flush(plenty)
			}
		}
		if got := l.last(1).Waking; got != want {
			t.Errorf("after %d rounds: waking %v", silence, got)
		}
	}

	l := newLink(t, settingsFor(fine))
	l.round(at(1))
	l.round()
	l.round(at(2))
	if seen := l.wantShown(1, 2); !seen.Waking || seen.Former.Position.Distance(at(1).Position) > fine.Position {
		t.Errorf("from rest: %+v", seen)
	}
}

func TestANewObjectUnderAnOldKeyHasNoPast(t *testing.T) {
	l := newLink(t, settingsFor(fine))
	l.round(at(1))
	l.idle(5)
	l.table.Remove(l.object(1))
	if l.round(at(9)); l.wantShown(1, 9).Waking {
		t.Error("it wakes from where the old one was")
	}
}

func TestAnAcknowledgedForgetLeavesTheKeysNextObjectAlone(t *testing.T) {
	l := newLink(t, settingsFor(fine))
	l.round(at(1))
	l.table.Remove(l.object(1))
	l.round()
	for i := range 2 * codec.AckBits {
		l.round(at(float32(i * i)))
		l.wantShown(1, float32(i*i))
	}
}

func TestALateFrameDecodesAfterAForgetAndBringsNothingBack(t *testing.T) {
	l := newLink(t, settingsFor(fine))
	l.round(at(1), at(1))
	late := l.withhold(func() { l.round(at(2), at(2)) })
	l.table.Remove(l.object(1))
	l.round()
	l.seen = nil
	if l.deliver(late[0]); l.last(1) != nil || l.receiver.objects[1] != nil {
		t.Errorf("the removed object is back: %+v", l.seen)
	}
}

func TestAnObjectThatALateFrameIntroducesIsSentAgain(t *testing.T) {
	l := newLink(t, settingsFor(fine))
	late := l.withhold(func() { l.round(at(1)) })
	l.round()
	l.deliver(late[0])
	l.round()
	l.wantShown(1, 1)
}

func TestARoundOfManyFramesIsConfirmedOnlyWhenWhole(t *testing.T) {
	l := newLink(t, settingsFor(fine))
	l.room.Bytes = 1 // a frame for each update
	play := func(round int) {
		states := slices.Repeat([]world.State{at(float32(round * round))}, 3*codec.AckBits)
		states[0] = at(float32(round) / 10)
		l.round(states...)
	}
	for round := range 4 {
		play(round)
	}
	if l.wantShown(1, 0.3); l.sender.entries[1].sentTick == l.tick {
		t.Fatal("it was sent, not reconstructed")
	}
	for _, frame := range l.withhold(func() { play(4) })[1:] {
		l.deliver(frame)
	}
	if l.last(1) != nil {
		t.Error("confirmed with a frame missing")
	}
}

func TestAnUpdateThatDoesNotFitLeavesNoFrame(t *testing.T) {
	for _, role := range []world.Role{world.Watched, world.Simulated} {
		l := newLink(t, settingsFor(fine))
		l.table.SetRole(l.object(1), world.Owned)
		l.table.SetRole(l.object(2), role)
		large := at(2)
		large.Opaque = []byte("far more than the room that this round has left, whatever the priors make of it, and then some")
		l.advance(true)
		l.put(1, at(1))
		l.put(2, large)
		l.sendLeads()
		l.sender.Open(world.Room{Bytes: 80})
		if fit, sealed := l.sender.Add(world.Update{Object: l.object(2)}), l.sender.Seal(nil); fit != world.Full || len(sealed) != 0 {
			t.Errorf("role %d: fit %d and %d messages", role, fit, len(sealed))
		}
	}
}
