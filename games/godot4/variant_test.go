package godot4

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

func unhex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

func ofFloats(kind uint32, floats ...float32) []byte {
	return appendFloats(le.AppendUint32(nil, kind), floats...)
}

var properties = map[string][]byte{
	"nil":              unhex("00000000"),
	"true":             unhex("81"),
	"int8":             unhex("02 ff"),
	"int16":            unhex("42 0001"),
	"int32":            unhex("82 00000100"),
	"int64":            unhex("c2 00000000 01000000"),
	"float64":          unhex("03000100 9a999999 9999b93f"),
	"string":           unhex("04000000 05000000 68656c6c 6f000000"),
	"Vector3i":         unhex("0a000000 01000000 02000000 03000000"),
	"double Vector2":   unhex("05000100 00000000 0000f03f 00000000 00000040"),
	"Color":            ofFloats(20, 1, 1, 1, 1),
	"NodePath a:b":     unhex("16000000 01000080 01000000 00000000 01000000 61000000 01000000 62000000"),
	"Object id":        unhex("18000100 01000000 00000000"),
	"[true, 7]":        unhex("1c000000 02000000 01000000 01000000 02000000 07000000"),
	"Array[int]":       unhex("1c000100 02000000 01000000 02000000 07000000"),
	"Dictionary[s, i]": unhex("1b000500 04000000 02000000 01000000 04000000 00000000 02000000 07000000"),
	"bytes":            unhex("1d000000 03000000 01020300"),
	"int64s":           unhex("1f000000 01000000 01000000 00000000"),
	"strings":          unhex("22000000 01000000 02000000 61000000"),
	"Vector3s":         unhex("24000000 01000000 00000000 00000000 00000000"),
}

func TestAPropertyIsSkippedExactlyAndOnlyWhole(t *testing.T) {
	for name, property := range properties {
		r := reader{rest: append(slices.Clone(property), 0xee)}
		if r.skipPacked(); r.failed || r.offset != len(property) {
			t.Errorf("%s: skipped %d of %d bytes, failed: %v", name, r.offset, len(property), r.failed)
		}
		for cut := range property {
			r := reader{rest: property[:cut]}
			if r.skipPacked(); !r.failed {
				t.Errorf("%s passes when cut to %d bytes", name, cut)
			}
		}
	}
}

func posed(p place, body ...[]byte) *world.State {
	state := &world.State{Record: append(appendAddress(nil, serverID, 9), bytes.Join(body, nil)...)}
	p.read(state)
	return state
}

func TestReadingAPoseDoesNotAllocate(t *testing.T) {
	p := place{position: 2, rotation: 3}
	state := posed(p, properties["Dictionary[s, i]"], properties["strings"], ofFloats(typeVector3, 1, 2, 3), ofFloats(typeVector3, 0, 1, 0))
	if n := testing.AllocsPerRun(10, func() { p.read(state) }); n != 0 || state.Position != (world.Vec3{1, 2, 3}) {
		t.Errorf("%v allocations, position %v", n, state.Position)
	}
}

func TestRotationsFollowTheEnginesConventions(t *testing.T) {
	const quarter, h = math.Pi / 2, math.Sqrt2 / 2
	at2, at3 := ofFloats(typeVector2, 0, 0), ofFloats(typeVector3, 0, 0, 0)
	for name, c := range map[string]struct {
		got  *world.State
		want world.Quat
	}{
		"2D angle":       {posed(place{position: 0, rotation: 1}, at2, ofFloats(typeFloat, quarter)), world.Quat{0, 0, h, h}},
		"Transform2D":    {posed(place{position: 0, rotation: nowhere}, ofFloats(typeTransform2D, 0, 1, -1, 0, 0, 0)), world.Quat{0, 0, h, h}},
		"yaw":            {posed(place{position: 0, rotation: 1}, at3, ofFloats(typeFloat, quarter)), world.Quat{0, h, 0, h}},
		"Basis":          {posed(place{position: 0, rotation: 1}, at3, ofFloats(typeBasis, 0, 0, 1, 0, 1, 0, -1, 0, 0)), world.Quat{0, h, 0, h}},
		"pitch then yaw": {posed(place{position: 0, rotation: 1}, at3, ofFloats(typeVector3, quarter, quarter, 0)), world.Quat{0.5, 0.5, -0.5, 0.5}},
	} {
		if c.got.Has&world.HasPose == 0 || c.got.Rotation.Angle(c.want) > 1e-5 {
			t.Errorf("%s: %v, want %v", name, c.got.Rotation, c.want)
		}
	}
}

func TestARecordSurvivesAsPoseAndOpaqueBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	within := func(limit float32) float32 { return (2*random.Float32() - 1) * limit }
	for range 300 {
		angles := world.Vec3{within(1.5), within(3), within(3)}
		q, scale := turn.FromEuler(angles), world.Vec3{2 + within(1), 2 + within(1), 1}
		b, flat := turn.Compose(q, scale).Rows(), turn.Compose(turn.About(turn.Z, float64(angles[1])), scale).Rows()
		at2, at3 := ofFloats(typeVector2, within(99), within(99)), ofFloats(typeVector3, within(99), within(99), within(99))
		other := unhex("1d000000 04000000 00000000")
		for p, bodies := range map[place][][][]byte{
			{position: 0, rotation: 1}: {{at2, ofFloats(typeFloat, angles[1])}, {at3, ofFloats(typeVector3, angles[:]...), other}},
			{position: 1, rotation: 0}: {{ofFloats(typeQuaternion, q[:]...), at3}},
			{position: 3, rotation: 1}: {{other, ofFloats(typeBasis, b[:]...), other, at3}},
			{position: 1, rotation: nowhere}: {
				{other, ofFloats(typeTransform3D, append(b[:], 1, 2, 3)...), other},
				{other, ofFloats(typeTransform2D, flat[0], flat[3], flat[1], flat[4], 5, 6)},
			},
		} {
			for _, body := range bodies {
				state := posed(p, body...)
				if again := restore(nil, state); !alike(again, state.Record) {
					t.Fatalf("at %v:\n%x came back as\n%x", p, state.Record, again)
				}
			}
		}
	}
}

// alike compares words, allowing rounding in those that are floats of an ordinary size.
func alike(a, b []byte) bool {
	if len(a) != len(b) {
		return false
	}
	for i := 0; i < len(a); i += 4 {
		x, y := le.Uint32(a[i:]), le.Uint32(b[i:])
		small := min(x, y) > 0 && min(x, y) < 256
		if x != y && (small || !(math.Abs(float64(math.Float32frombits(x)-math.Float32frombits(y))) < 1e-4)) {
			return false
		}
	}
	return true
}

func TestAnAnglesWidthIsNotAnOpaqueChange(t *testing.T) {
	at := ofFloats(typeVector2, 1, 2)
	narrow, wide := posed(place{position: 1, rotation: 0}, ofFloats(typeFloat, 0.5), at), posed(place{position: 1, rotation: 0}, properties["float64"], at)
	if len(wide.Opaque) == 0 || !bytes.Equal(narrow.Opaque, wide.Opaque) {
		t.Errorf("%x and %x", narrow.Opaque, wide.Opaque)
	}
}

func TestWhatCouldNotBeWrittenBackHasNoPose(t *testing.T) {
	for name, property := range map[string][]byte{
		"mirrored": ofFloats(typeTransform2D, -1, 0, 0, 1, 0, 0),
		"sheared":  ofFloats(typeTransform2D, 1, 0, 1, 1, 0, 0),
		"flat":     ofFloats(typeTransform3D, make([]float32, 12)...),
		"NaN":      ofFloats(typeVector2, float32(math.NaN()), 0),
		"double":   properties["double Vector2"],
		"text":     properties["string"],
	} {
		if state := posed(place{position: 0, rotation: nowhere}, property); state.Has != 0 || len(state.Opaque) > 0 {
			t.Errorf("%s: %+v", name, state)
		}
	}
}

func FuzzPose(f *testing.F) {
	for _, property := range properties {
		f.Add(slices.Concat(property, ofFloats(typeVector3, 1, 2, 3), ofFloats(typeFloat, 1)), uint8(1), uint8(3))
	}
	f.Fuzz(func(t *testing.T, body []byte, position, rotation uint8) {
		restore(nil, &world.State{Opaque: body})
		p := place{position: int(position), rotation: int(rotation) - 1}
		state := posed(p, body)
		if p.position == p.rotation || state.Has == 0 || state.Has&world.HasScale != 0 {
			return
		}
		again := &world.State{Record: restore(nil, state)}
		if p.read(again); !bytes.Equal(again.Opaque, state.Opaque) || again.Position != state.Position || again.Rotation.Angle(state.Rotation) > 0.01 {
			t.Fatalf("%+v came back as %+v", state, again)
		}
	})
}
