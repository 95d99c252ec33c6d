package outline

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"snaprelay/world"
)

func TestBitsAreCountedInTheValuesByteOrder(t *testing.T) {
	row := []byte{0x12, 0x34, 0x56}
	for _, c := range []struct {
		Value
		want float64
	}{
		{Value{Storage: Unsigned, Bits: 16}, 0x3412},
		{Value{Storage: Unsigned, Bits: 16, BigEndian: true}, 0x1234},
		{Value{At: 4, Storage: Unsigned, Bits: 12}, 0x341},
		{Value{At: 4, Storage: Unsigned, Bits: 12, BigEndian: true}, 0x234},
		{Value{At: 1, Storage: Signed, Bits: 4, Scale: 0.5, Offset: 1}, -7*0.5 + 1},
		{Value{At: 8, Storage: Float, Bits: 16, BigEndian: true}, 0.27099609375},
	} {
		if got := c.Number(row, 0); got != c.want {
			t.Errorf("%+v reads %v, want %v", c.Value, got, c.want)
		}
	}
}

func TestWritingANumberChangesNoOtherBit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		row := make([]byte, 20)
		for i := range row {
			row[i] = byte(r.Uint32())
		}
		v := Value{At: r.IntN(30), Storage: Unsigned, Bits: uint8(1 + r.IntN(64)), Count: 2, BigEndian: r.IntN(2) == 0}
		before, old, raw := slices.Clone(row), v.Raw(row, 1), r.Uint64()>>(64-v.Bits)
		if v.SetRaw(row, 1, raw); v.Raw(row, 1) != raw {
			t.Fatalf("%+v reads %x after %x was written", v, v.Raw(row, 1), raw)
		}
		if v.SetRaw(row, 1, old); !slices.Equal(row, before) {
			t.Fatalf("%+v has changed %x to %x", v, before, row)
		}
	}
}

func TestNearestStaysWithinTheType(t *testing.T) {
	for _, c := range []struct {
		Value
		stored, want float64
	}{
		{Value{Storage: Unsigned, Bits: 8}, 256.4, 255},
		{Value{Storage: Unsigned, Bits: 8}, -3, 0},
		{Value{Storage: Signed, Bits: 8}, 127.6, 127},
		{Value{Storage: Signed, Bits: 8}, -200, -128},
		{Value{Storage: Signed, Bits: 64}, -2.5, -3},
	} {
		if got := c.Stored(c.Nearest(c.stored)); got != c.want {
			t.Errorf("%+v holds %v as %v, want %v", c.Value, c.stored, got, c.want)
		}
	}
}

func TestARowGivesItsPose(t *testing.T) {
	message := make([]byte, 2+16)
	row := Row{Start: 2, End: 18, Own: true, Values: []Value{Floats(Position, 0, 2), Floats(Position, 8, 1), Floats(Angle, 12, 1)}}
	row.Values[1].Axis = 2
	all := Floats(Position, 2, 4)
	for i, n := range []float64{1, 2, 3, math.Pi / 2} {
		all.SetRaw(message, i, all.Nearest(n))
	}
	pose, placed := row.Pose(message)
	if facing := pose.Rotation.Rotate(world.Vec3{0, 0, 1}); !placed || pose.Position != (world.Vec3{1, 2, 3}) || facing.Distance(world.Vec3{1}) > 1e-6 {
		t.Errorf("it is at %v, and faces %v", pose.Position, facing)
	}
}
