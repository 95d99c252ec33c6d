package frame

import (
	"testing"

	"snaprelay/world"
)

// stride is how far the object of these tests goes in a round.
const stride = 0.25

func cruising(x float32) world.State {
	state := at(x)
	state.Has, state.Velocity = state.Has|world.HasVelocity, world.Vec3{stride * tickRate / interval}
	return state
}

// afterCruise returns a link whose object has come steadily to x = 0.
func afterCruise(t *testing.T, habits world.Habits) *link {
	l := newLink(t, settingsFor(fine))
	l.table.Habits = habits
	for round := float32(-8); round <= 0; round++ {
		l.round(cruising(round * stride))
	}
	l.wantShown(1, 0)
	return l
}

func (l *link) roundWithoutRoom(state world.State) {
	l.advance(true)
	l.put(1, state)
	l.flush(0)
}

func TestACorrectionWithoutRoomStopsTheObjectOnlyIfThatIsBetter(t *testing.T) {
	steady := world.Habits{Interpolates: true, MindsGaps: true}
	for name, c := range map[string]struct {
		habits world.Habits
		truth  float32
		goesOn bool
	}{
		"a little off":              {steady, stride + 0.01, true},
		"turned back":               {steady, -0.01, false},
		"a client that only places": {world.Habits{}, stride + 0.01, false},
	} {
		t.Run(name, func(t *testing.T) {
			l := afterCruise(t, c.habits)
			if l.roundWithoutRoom(cruising(c.truth)); c.goesOn {
				l.wantShown(1, stride)
			} else if seen := l.last(1); seen != nil {
				t.Fatalf("shown at %v", seen.State.Position)
			}
			l.round(cruising(c.truth + stride))
			l.wantShown(1, c.truth+stride)
		})
	}
}

func TestAClientThatCanBridgeARoundGetsNoWrongOneButIsNotLeftWithout(t *testing.T) {
	l := afterCruise(t, world.Habits{Interpolates: true})
	if l.roundWithoutRoom(cruising(stride + 0.1)); l.last(1) != nil {
		t.Fatalf("shown at %v, though the next round may bring the correction", l.last(1).State.Position)
	}
	l.roundWithoutRoom(cruising(2*stride + 0.1))
	l.wantShown(1, 2*stride)
}
