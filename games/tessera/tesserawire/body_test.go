package tesserawire

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"snaprelay/world"
)

type (
	vec  = world.Vec3
	quat = world.Quat
)

var allKinds = []Kind{Packed, Full, Predicted, QuantizedBody, QuantizedTransform, ExactTransform}

func posed(p vec, q quat) Body { return Body{Pose: world.Pose{Position: p, Rotation: q}} }

func moving(p vec, q quat, velocity, spin vec) Body {
	return Body{Pose: world.Pose{Position: p, Rotation: q}, Velocity: velocity, Spin: spin}
}

func fullBody() Body {
	b := moving(vec{1, 2, 3}, world.Identity, vec{0.5, 0, -0.25}, vec{0, 1, 0})
	b.Prediction = [8]float32{1, 2, 3, 4, 5, 6, 7, 8}
	return b
}

func TestRecordVectors(t *testing.T) {
	var (
		at, atPacked = vec{1.5, -2.25, 100.123}, vec{1.5, -2.25, 100.12305}
		yaw          = quat{0, 0.70710677, 0, 0.70710677}
		turned       = quat{0.18257418, 0.36514837, 0.5477226, 0.73029673}
		turnedPacked = quat{0.18317038, 0.36564955, 0.5481287, 0.7295916}
		level        = world.Identity
		same         Body
	)
	for _, c := range []struct {
		vector    int
		ask, kind Kind
		sleeping  bool
		in, out   Body
	}{
		{1, Packed, Packed, false, posed(at, yaw), posed(atPacked, yaw)},
		{2, Packed, Packed, false, posed(at, quat{0.2, -0.8, 0.4, 0.4}), posed(atPacked, quat{-0.19975942, 0.79985005, -0.40021, -0.40021})},
		{3, Packed, Packed, false, posed(vec{20000, 1, -3}, quat{0, 0, 0, -1}), same},
		{4, Packed, Packed, false, posed(vec{0, -16384, 0.5}, turned), posed(vec{0, -16384, 0.5}, turnedPacked)},
		{5, Packed, Packed, true, posed(vec{0.0009765625, -0.0009765625, 0.0048828125}, level), posed(vec{0.001953125, -0.001953125, 0.005859375}, level)},
		{6, Full, Full, false, fullBody(), same},
		{7, ExactTransform, ExactTransform, false, posed(at, turned), same},
		{8, QuantizedTransform, QuantizedTransform, false, posed(at, turned), posed(at, turnedPacked)},
		{
			9, QuantizedTransform, QuantizedTransform, true, posed(vec{-838.86, 0, 0.00005}, level),
			posed(vec{-838.86, 0, 0.0001}, quat{0.00069120835, 0.00069120835, 0.00069120835, 0.9999993}),
		},
		{10, QuantizedTransform, ExactTransform, false, posed(vec{900, 0, 0}, level), same},
		{
			11, QuantizedBody, QuantizedBody, false, moving(at, turned, vec{3, -9.81, 0.25}, vec{0.1, 0, -0.3}),
			moving(at, turnedPacked, vec{3.0000916, -9.80987, 0.25000763}, vec{0.0999939, 0, -0.29999694}),
		},
		{
			12, QuantizedBody, QuantizedBody, true, posed(vec{10, 0.5, -10}, quat{0.1, -0.7, 0.1, 0.7}),
			posed(vec{10, 0.5, -10}, quat{-0.10022529, 0.69974077, -0.10022529, -0.7001947}),
		},
		{
			13, QuantizedBody, QuantizedBody, false, moving(vec{128, 0, 0}, level, vec{2, 0, -1}, vec{}),
			moving(vec{128, 0, 0}, level, vec{2.000061, 0, -1.0000305}, vec{}),
		},
		{14, Predicted, Predicted, false, moving(vec{1, 2, 3}, level, vec{0, -9.81, 0}, vec{0, 0, 0.5}), same},
		{15, Predicted, Predicted, true, posed(vec{1, 0.5, 3}, level), same},
	} {
		t.Run(fmt.Sprint("V", c.vector), func(t *testing.T) {
			e := Encoded(vector(c.vector))
			if got := AppendBody(nil, c.ask, &c.in, c.sleeping); !bytes.Equal(got, e) {
				t.Errorf("encoded % x\nwant    % x", got, e)
			}
			if e.Kind() != c.kind || e.Sleeping() != c.sleeping {
				t.Errorf("is %v, sleeping %v", e.Kind(), e.Sleeping())
			}
			got, want := e.Body(), c.out
			if want == same {
				want = c.in
			}
			for i := range got.Rotation {
				if abs(got.Rotation[i]-want.Rotation[i]) <= 1e-6 {
					got.Rotation[i] = want.Rotation[i]
				}
			}
			if got != want {
				t.Errorf("decoded %v\nwant    %v", got, want)
			}
		})
	}
}

func randomBody(r *rand.Rand) Body {
	random := func(reach float64) (v vec) {
		for i := range v {
			v[i] = float32((2*r.Float64() - 1) * reach)
		}
		return v
	}
	reach := []float64{1, 130, 850, 17000}[r.IntN(4)]
	b := moving(random(reach), world.Identity.Turn(random(4)), random(math.Pow(10, 6*r.Float64()-3)), random(float64(r.IntN(3))))
	if r.IntN(4) == 0 {
		b.Rotation = world.Identity.Turn(vec{0, random(6)[0], 0})
	}
	for i := range b.Prediction {
		b.Prediction[i] = r.Float32()
	}
	return b
}

func TestEveryKindKeepsItsPrecision(t *testing.T) {
	const rot32Error = 0.28 * math.Pi / 180 // half a step in each of three components, and the fourth's share
	tolerances := map[Kind]world.Deviation{
		Packed:             {Position: 1.0 / 512, Rotation: rot32Error},
		QuantizedTransform: {Position: 2.0 / 10000, Rotation: rot32Error}, // floats are nearly as coarse at its limit
		QuantizedBody:      {Position: 1.0 / 65536, Rotation: rot32Error},
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		in := randomBody(r)
		for _, kind := range allKinds {
			out := Encoded(AppendBody(nil, kind, &in, false)).Body()
			if d := out.Deviation(in.Pose); !d.Within(tolerances[kind]) {
				t.Fatalf("%v of %v is off by %+v", kind, in, d)
			}
			if kind.HasVelocity() && (out.Velocity.Distance(in.Velocity) > in.Velocity.Length()/16000 || out.Spin.Distance(in.Spin) > in.Spin.Length()/16000) {
				t.Fatalf("%v of %v came back as %v", kind, in, out)
			}
			if kind == Full && out != in {
				t.Fatalf("full record of %v came back as %v", in, out)
			}
		}
		wide := Encoded(AppendWidePacked(nil, &in, true))
		if out := wide.Body(); wide.Kind() != Packed || !wide.Sleeping() || out.Position != in.Position || out.Rotation.Angle(in.Rotation) > rot32Error {
			t.Fatalf("wide packed record of %v came back as %v", in, out)
		}
	}
}

func TestPositionsThatNoGridHoldsAreSentAsFloats(t *testing.T) {
	for kind, limit := range map[Kind]float32{Packed: 16383.998046875, QuantizedTransform: 838.8607177734375, QuantizedBody: 127.99998474121094} {
		inside := posed(vec{0, math.Nextafter32(limit, 0), 0}, world.Identity)
		e := Encoded(AppendBody(nil, kind, &inside, false))
		if layouts[e[0]].grid == 0 || e.Body().Position.Distance(inside.Position) > 1e-3 {
			t.Errorf("%v just inside its limit is % x", kind, e)
		}
		for _, y := range []float32{limit, -limit, float32(math.Inf(1)), float32(math.NaN())} {
			outside := posed(vec{0, y, 0}, world.Identity)
			got := Encoded(AppendBody(nil, kind, &outside, false)).Body().Position[1]
			if math.Float32bits(got) != math.Float32bits(y) {
				t.Errorf("%v turned %v into %v", kind, y, got)
			}
		}
	}
}

func TestVelocitiesThatAreTinyOrNotFiniteBecomeZero(t *testing.T) {
	for _, x := range []float64{9e-8, math.NaN(), math.Inf(-1)} {
		if got := appendSvec(nil, vec{0, float32(x), 0}); !bytes.Equal(got, []byte{svecZero}) {
			t.Errorf("%v is encoded as % x", x, got)
		}
	}
}

func TestConversionCopiesTheRotationWord(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		word := le.AppendUint32(nil, r.Uint32())
		from := Encoded(append(vector(8)[:10], word...))
		for _, kind := range []Kind{Packed, QuantizedBody, QuantizedTransform} {
			to := Encoded(AppendConverted(nil, kind, from, true))
			if to.Kind() != kind || !to.Sleeping() || !bytes.Equal(to.rot32(), word) {
				t.Fatalf("% x as %v is % x", from, kind, to)
			}
		}
	}
}

func TestConversionFromFloatsMatchesEncoding(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		body := randomBody(r)
		for _, kind := range allKinds {
			got := AppendConverted(nil, kind, AppendBody(nil, Full, &body, true), false)
			if want := AppendBody(nil, kind, &body, false); !bytes.Equal(got, want) {
				t.Fatalf("%v of %v is % x, want % x", kind, body, got, want)
			}
		}
	}
}

func TestNames(t *testing.T) {
	got := fmt.Sprintf("%v %v", allKinds, []Class{ClassOf(1), ClassOf(0x40000000), ClassOf(0x20000000)})
	if want := "[packed full predicted quantized_body quantized_transform exact_transform] [scene spawned fragment]"; got != want {
		t.Errorf("got %s", got)
	}
}
