package policy

import "testing"

func TestRotationAndPositionComeToCountTheSameWhateverTheScene(t *testing.T) {
	for _, scene := range []struct{ metres, radians float32 }{{2, 0.3}, {0.1, 0.8}} {
		var b balance
		var moved, turned float32
		for range 20 {
			b.plan()
			moved, turned = b.weigh(scene.metres, 0), b.weigh(0, scene.radians)
		}
		if turned < 0.99*moved || turned > 1.01*moved {
			t.Errorf("%+v: the move weighs %g and the turn %g", scene, moved, turned)
		}
	}
}

func TestASceneThatOnlyMovesLeavesTheUsualWeightToATurn(t *testing.T) {
	var b balance
	for range 20 {
		b.plan()
		b.weigh(5, 0)
	}
	if got := b.weigh(0, 1); got != usualArm {
		t.Errorf("a turn of one radian weighs %g", got)
	}
}
