package evidence

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

// source gives an object's value at a time.
type source func(id, t float64, r *rand.Rand) Vector

// record samples 8 objects for 12 s. Rounds arrive up to 4 ms late.
func record(hertz float64, value source) Series {
	r, late, budget := rand.New(rand.NewPCG(1, 2)), rand.New(rand.NewPCG(3, 4)), Budget(1<<20)
	width := len(value(0, 0, r))
	s, columns := NewSample(width, &budget), []int{0, 1, 2, 3, 4, 5, 6, 7, 8}
	for t := 0.0; t < 12; t += 1 / hertz {
		at := time.Duration((t + 0.004*late.Float64()) * float64(time.Second))
		for id := range 8 {
			s.Add(uint64(id), at, value(float64(id), t, r))
		}
	}
	return s.Columns(columns[:width]...)
}

func bouncing(id, t float64, _ *rand.Rand) Vector {
	air := math.Mod(t+id/7, 1.6)
	return Vector{id + math.Abs(math.Mod(2*t, 20)-10), 9.8 / 2 * air * (1.6 - air), 3 * id}
}

func sweeping(id, t float64) Vector { return Vector{id + 3*math.Cos(t), 3 * math.Sin(t)} }

func tumbling(id, t float64) world.Quat {
	return turn.About(world.Vec3{0.6, 0, 0.8}, t*(1+id/4)).Mul(turn.About(turn.Y, id))
}

func widen(numbers ...float32) (v Vector) {
	for _, x := range numbers {
		v = append(v, float64(x))
	}
	return v
}

func scaled(by float64, axes int, value source) source {
	return func(id, t float64, r *rand.Rand) Vector {
		v := value(id, t, r)[:axes]
		for i := range v {
			v[i] *= by
		}
		return v
	}
}

var sources = map[string]struct {
	value source
	is    string // the first test that holds
}{
	"bouncing":           {bouncing, "position"},
	"slower than frames": {func(id, t float64, r *rand.Rand) Vector { return bouncing(id, math.Floor(t*20)/20, r) }, "position"},
	"on a stalling host": {func(id, t float64, r *rand.Rand) Vector { return sweeping(id, math.Floor(t*4)/4) }, "position"},
	"teleporting":        {func(id, t float64, _ *rand.Rand) Vector { return Vector{math.Mod(300*t, 640), 40 * id} }, "position"},
	"mostly at rest":     {func(id, t float64, _ *rand.Rand) Vector { return Vector{5 * min(max(t, 9), 10), id} }, "position"},
	"keys": {func(id, t float64, _ *rand.Rand) Vector {
		return Vector{math.Round(math.Sin(3 * t)), math.Round(math.Cos(t + id))}
	}, ""},
	"a stick":          {func(id, t float64, _ *rand.Rand) Vector { return Vector{math.Sin(3 * t), math.Cos(t + id)} }, ""},
	"a colour":         {func(id, t float64, _ *rand.Rand) Vector { return Vector{math.Mod(t/3, 1), id / 8, 0.5} }, ""},
	"a scale":          {func(_, t float64, _ *rand.Rand) Vector { return Vector{5 + math.Sin(t), 5 + math.Sin(t)} }, ""},
	"noise":            {func(_, _ float64, r *rand.Rand) Vector { return Vector{50 * r.Float64(), 50 * r.Float64()} }, ""},
	"one noisy number": {func(_, _ float64, r *rand.Rand) Vector { return Vector{6*r.Float64() - 3} }, ""},
	"a cooldown":       {func(id, t float64, _ *rand.Rand) Vector { return Vector{3 - math.Mod(t+id, 3)} }, ""},
	"two timers":       {func(id, t float64, _ *rand.Rand) Vector { return Vector{t + id, 5 - math.Mod(t, 5)} }, ""},
	"an age":           {func(id, t float64, _ *rand.Rand) Vector { return Vector{t + 3*id} }, ""},
	"health":           {func(id, t float64, _ *rand.Rand) Vector { return Vector{100 - math.Mod(t*(5+id), 40)} }, ""},
	"a score":          {func(id, t float64, _ *rand.Rand) Vector { return Vector{math.Floor(t), id} }, ""},
	"a tick":           {func(_, t float64, _ *rand.Rand) Vector { return Vector{math.Round(60 * t)} }, "stamp"},
	"an aim":           {func(id, t float64, _ *rand.Rand) Vector { return Vector{math.Sin(t + id), math.Cos(t + id)} }, "direction"},
	"a heading":        {func(id, t float64, _ *rand.Rand) Vector { return Vector{math.Remainder(t+id, 2*math.Pi)} }, "angle"},
	"a wheel":          {func(id, t float64, _ *rand.Rand) Vector { return Vector{t * (id - 2.5)} }, "angle"},
	"a pendulum":       {func(id, t float64, _ *rand.Rand) Vector { return Vector{2 * math.Sin(t+id)} }, "angle"},
	"Euler angles":     {func(id, t float64, _ *rand.Rand) Vector { e := turn.ToEuler(tumbling(id, t)); return widen(e[:]...) }, "angle"},
	"a quaternion":     {func(id, t float64, _ *rand.Rand) Vector { q := tumbling(id, t); return widen(q[:]...) }, "quaternion"},
	"a basis": {func(id, t float64, _ *rand.Rand) Vector {
		rows := turn.Compose(tumbling(id, t), turn.Unscaled).Rows()
		return widen(rows[:]...)
	}, "basis"},
}

var tests = []struct {
	name string
	test func(Series) Verdict
}{{"quaternion", Quaternion}, {"basis", Basis}, {"direction", Direction}, {"angle", Angle}, {"position", Position}, {"stamp", Stamp}}

func TestEachKindOfValueIsToldFromTheOthers(t *testing.T) {
	for name, source := range sources {
		for _, hertz := range []float64{10, 60} {
			s, got, why := record(hertz, source.value), "", ""
			for _, test := range tests {
				v := test.test(s)
				if why += "\n" + test.name + ": " + v.Why; v.Holds && (test.name != "stamp" || s.Width == 1) {
					got = test.name
					break
				}
			}
			if got != source.is {
				t.Errorf("%s at %v Hz is taken for %q, want %q:%s", name, hertz, got, source.is, why)
			}
		}
	}
}

func TestARateMustAddUpToTheChange(t *testing.T) {
	velocity := func(id, t float64, r *rand.Rand) Vector {
		return bouncing(id, t+1e-6, r).minus(bouncing(id, t, r))
	}
	for factor, want := range map[float64]bool{1e6: true, 1e5: false, -1e6: false} {
		if v := Velocity(record(30, scaled(factor, 3, velocity)), record(30, bouncing)); v.Holds != want {
			t.Errorf("velocity × %g: %v", factor/1e6, v)
		}
	}
	spin := func(id, _ float64, _ *rand.Rand) Vector { return Vector{0.6 * (1 + id/4), 0, 0.8 * (1 + id/4)} }
	trembling := func(id, t float64, r *rand.Rand) Vector { return scaled(1+t/1e6, 3, spin)(id, t, r) }
	for _, name := range []string{"Euler angles", "a quaternion", "a basis"} {
		rotation := record(30, sources[name].value)
		if v, wrong := Spin(record(30, trembling), rotation), Spin(record(30, bouncing), rotation); !v.Holds || wrong.Holds {
			t.Errorf("the spin of %s: %v, and a position: %v", name, v, wrong)
		}
	}
}

func TestGravityAndUnits(t *testing.T) {
	if fall, v := Gravity(record(60, bouncing)); !v.Holds || fall.Axis != 1 || math.Abs(fall.Acceleration+9.8) > 0.5 {
		t.Errorf("got %v: %v", fall, v)
	}
	if _, v := Gravity(record(60, sources["an aim"].value)); v.Holds {
		t.Errorf("a circle: %v", v)
	}
	for _, c := range []struct {
		axes               int
		scale, least, most float64
	}{{3, 1, 1, 1}, {2, 1, 1, 1}, {2, 100, 50, 100}, {2, 32, 10, 32}, {3, 100, 10, 100}} {
		if units, v := UnitsPerMetre(record(60, scaled(c.scale, c.axes, bouncing))); units < c.least || units > c.most {
			t.Errorf("%+v: got %v: %v", c, units, v)
		}
	}
}

func TestASampleIsBoundedAndFindsTheFewThatMoveLate(t *testing.T) {
	const whole = 1 << 24
	budget := Budget(whole)
	other := budget
	busy, sparse := NewSample(MostColumns, &budget), NewSample(2, &other)
	row := make([]float64, MostColumns)
	for round := range 3000 {
		at := time.Duration(round) * 100 * time.Millisecond
		row[0] = float64(round)
		for id := range 100 {
			busy.Add(uint64(id), at, row)
			sparse.Add(uint64(id), at, []float64{float64(id / 99 * max(round-2900, 0) * 3), 7})
		}
	}
	if kept := whole - budget; kept > 2*sampleNumbers || len(busy.Columns(0).Tracks) < windowObjects {
		t.Errorf("it keeps %d numbers in %d tracks", kept, len(busy.Columns(0).Tracks))
	}
	if v := Position(sparse.Columns(0, 1)); !v.Holds {
		t.Error(v.Why)
	}
}

func TestAnyNumbersGetAVerdict(t *testing.T) {
	number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1)}))
	rapid.Check(t, func(t *rapid.T) {
		budget, width := Budget(1<<12), rapid.IntRange(1, 9).Draw(t, "width")
		sample, at := NewSample(width, &budget), time.Duration(0)
		for range rapid.IntRange(0, 40).Draw(t, "rows") {
			at += time.Duration(rapid.IntRange(0, 2).Draw(t, "pause")) * 70 * time.Millisecond
			sample.Add(rapid.Uint64Max(1).Draw(t, "object"), at, rapid.SliceOfN(number, width, width).Draw(t, "row"))
		}
		s := sample.Columns([]int{0, 1, 2, 3, 4, 5, 6, 7, 8}[:width]...)
		units, scale := UnitsPerMetre(s)
		verdicts := []Verdict{scale, Velocity(s, s), Spin(s, s), Spin(s.Axis(0), s)}
		for _, test := range tests {
			verdicts = append(verdicts, test.test(s))
		}
		for _, v := range verdicts {
			if v.Why == "" || !(units >= 1) {
				t.Fatalf("%v, with %v units", v, units)
			}
		}
	})
}
