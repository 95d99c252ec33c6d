package turn

import (
	"math"
	"math/rand/v2"
	"testing"

	"snaprelay/world"
)

func TestEveryFormOfARotationComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(limit float32) float32 { return (2*random.Float32() - 1) * limit }
	for range 500 {
		angles, scale := world.Vec3{upTo(1.5), upTo(3), upTo(3)}, world.Vec3{2 + upTo(1), 2 + upTo(1), 2 + upTo(1)}
		if random.IntN(2) == 0 {
			scale[1] *= -1
		}
		q := FromEuler(angles)
		if again := ToEuler(q); again.Distance(angles) > 1e-4 {
			t.Fatalf("the angles %v came back as %v", angles, again)
		}
		b := Compose(q, scale)
		if want := q.Rotate(X).Scale(scale[0]); b[0].Distance(want) > 1e-5 {
			t.Fatalf("%v takes x to %v, want %v", q, b[0], want)
		}
		if r, s, ok := FromRows(b.Rows()).Decompose(1e-4); !ok || r.Angle(q) > 1e-5 || s.Distance(scale) > 2e-4 {
			t.Fatalf("%v and %v came back as %v and %v, %v", q, scale, r, s, ok)
		}
		if again := AngleAbout(Z, About(Z, float64(angles[2])+2*math.Pi)); math.Abs(again-float64(angles[2])) > 1e-5 {
			t.Fatalf("the angle %v came back as %v", angles[2], again)
		}
	}
}

func TestAVerticalPitchKeepsItsRotation(t *testing.T) {
	q := FromEuler(world.Vec3{math.Pi / 2, 1, 2})
	if off := FromEuler(ToEuler(q)).Angle(q); off > 1e-5 {
		t.Errorf("off by %v", off)
	}
}

func TestWhatIsNoRotationDoesNotDecompose(t *testing.T) {
	for name, b := range map[string]Basis{"shear": {X, {0.5, 1, 0}, Z}, "flat": {X, {}, Z}, "NaN": {X, Y, {float32(math.NaN())}}} {
		if _, _, ok := b.Decompose(1e-3); ok {
			t.Errorf("%s was taken", name)
		}
	}
}
