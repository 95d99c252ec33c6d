package calls

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

// throughFrames returns the state that the relay reads from some values, and what a client gets for it.
func throughFrames(t *testing.T, pattern string, args ...any) (world.State, []variant.Variant) {
	t.Helper()
	p := join(t, Settings{State: []Rule{{Node: "Ball", Call: "f(" + pattern + ")"}}})
	p.state(call("Ball", "f", args...))
	return p.table.Find(1).State, arguments(t, p.rebuild()[0])
}

func floats(t variant.Type, components ...float32) []byte {
	return variant.Godot3.AppendFloats(nil, t, components...)
}

func expectClose(t *testing.T, got variant.Variant, want []byte) {
	t.Helper()
	list, _ := variant.Godot3.Parse(want, 0, 1, variant.Plain)
	original, _ := list.Next()
	for i := range len(want)/4 - 1 {
		if got.Type() != original.Type() || !(math.Abs(float64(got.Float(i)-original.Float(i))) < 5e-4) {
			t.Fatalf("component %d of a %v is %v, want %v", i, got.Type(), got.Float(i), original.Float(i))
		}
	}
}

func TestATransformTravelsAsPositionRotationAndScale(t *testing.T) {
	// A quarter turn about y, as Godot writes it: x maps to minus z.
	transform := floats(variant.Transform, 0, 0, 4, 0, 3, 0, -2, 0, 0, 7, 8, 9)
	state, args := throughFrames(t, "transform, _", transform, "red")
	want := world.Pose{Position: world.Vec3{7, 8, 9}, Rotation: world.Quat{0, math.Sqrt2 / 2, 0, math.Sqrt2 / 2}}
	if !state.Deviation(want).Within(world.Deviation{Rotation: 1e-3}) || state.Scale != (world.Vec3{2, 3, 4}) || state.Has != world.HasPose|world.HasScale {
		t.Errorf("read %+v", state)
	}
	if expectClose(t, args[0], transform); string(args[1].Text()) != "red" {
		t.Errorf("the other argument became % x", args[1].Data)
	}
	if moved, _ := throughFrames(t, "transform, _", at(1), "red"); !bytes.Equal(moved.Opaque, state.Opaque) {
		t.Error("the opaque bytes depend on the motion")
	}
}

func TestEveryKindOfMotionIsRebuilt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	within := func(limit float32) float32 { return (2*r.Float32() - 1) * limit }
	for range 200 {
		angles, scale := world.Vec3{within(1.4), within(3), within(3)}, world.Vec3{2 + within(1), 2 + within(1), 2 + within(1)}
		if r.IntN(2) == 0 {
			scale[r.IntN(3)] *= -1
		}
		q, x, y, z := turn.FromEuler(angles), within(100), within(100), within(100)
		b := turn.Compose(q, scale)
		matrix := []float32{b[0][0], b[1][0], b[2][0], b[0][1], b[1][1], b[2][1], b[0][2], b[1][2], b[2][2]}
		sin, cos := float32(math.Sin(float64(angles[1]))), float32(math.Cos(float64(angles[1])))
		flat, deep, angle := floats(variant.Vector2, x, y), floats(variant.Vector3, x, y, z), floats(variant.Real, angles[2])
		for _, c := range []struct {
			pattern string
			args    []any
		}{
			{"transform", []any{floats(variant.Transform, append(matrix, x, y, z)...)}},
			{"transform", []any{floats(variant.Transform2D, cos*scale[0], sin*scale[0], -sin*scale[1], cos*scale[1], x, y)}},
			{"position, rotation", []any{deep, floats(variant.Basis, matrix...)}},
			{"position, rotation", []any{deep, floats(variant.Quat, q[:]...)}},
			{"rotation, position", []any{angle, deep}},
			{"position, rotation, velocity, spin", []any{deep, encode(angles), deep, encode(scale)}},
			{"position, rotation, velocity, spin", []any{flat, angle, flat, angle}},
		} {
			state, got := throughFrames(t, c.pattern, c.args...)
			if state.Has&world.HasPose == 0 {
				t.Fatalf("found no pose in %x", c.args)
			}
			for i, want := range c.args {
				expectClose(t, got[i], want.([]byte))
			}
		}
	}
}

func TestWhatIsNotAPoseTravelsExactly(t *testing.T) {
	nan := float32(math.NaN())
	for name, rotation := range map[string][]byte{
		"shear":        floats(variant.Basis, 1, 0.5, 0, 0, 1, 0, 0, 0, 1),
		"a flat axis":  floats(variant.Basis, 1, 0, 0, 0, 0, 0, 0, 0, 1),
		"NaN":          floats(variant.Basis, nan, 0, 0, 0, 1, 0, 0, 0, 1),
		"a long Quat":  floats(variant.Quat, 0, 0, 0, 2),
		"a pole":       floats(variant.Vector3, math.Pi/2, 1, 2),
		"a NaN angle":  floats(variant.Real, nan),
		"an Euler NaN": floats(variant.Vector3, 0, nan, 0),
	} {
		if state, args := throughFrames(t, "rotation", rotation); state.Has != 0 || !bytes.Equal(args[0].Data, rotation) {
			t.Errorf("%s was read as %+v, and became % x", name, state.Pose, args[0].Data)
		}
	}
}
