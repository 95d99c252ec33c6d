package frame

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"snaprelay/world"
)

// A path gives a state at a time in seconds.
type path func(t float32) world.State

func line(t float32) world.State { return posed(world.Vec3{2 * t, 1, -t}) }

func throw(t float32) world.State { return posed(world.Vec3{2 * t, 15*t + gravity[1]*t*t/2, 0}) }

func circle(t float32) world.State {
	sin, cos := math.Sincos(0.6 * float64(t))
	return posed(world.Vec3{float32(5 * cos), 1, float32(5 * sin)})
}

func top(t float32) world.State {
	state := posed(world.Vec3{1, 2, 3})
	state.Rotation = world.Identity.Turn(world.Vec3{t, 3 * t, 0})
	return state
}

const rounds = 60

// follow sends a path, and returns how many rounds showed the object. It fails if any shows it out of tolerance.
func (l *link) follow(p path) (shown int) {
	l.Helper()
	for round := range rounds {
		truth := p(float32(round) * interval / tickRate)
		if l.round(truth); l.last(1) == nil {
			continue
		}
		if off := l.last(1).State.Deviation(truth.Pose); !off.Within(l.sender.Tolerance) {
			l.Fatalf("round %d is off by %v", round, off)
		}
		shown++
	}
	return shown
}

func TestEachStrategySkipsOnItsOwnKindOfMotion(t *testing.T) {
	for _, c := range []struct {
		strategy, unsuited string
		path               path
	}{{Linear, Ballistic, line}, {Ballistic, Linear, throw}, {Arc, Linear, circle}, {Spin, Off, top}} {
		for _, rule := range []string{c.strategy, Auto, c.unsuited + "," + c.strategy, c.unsuited} {
			if strings.HasPrefix(rule, Off+",") {
				continue
			}
			l := newLink(t, settingsFor(fine))
			l.treatment.Strategy = rule
			shown := l.follow(c.path)
			if skips := l.updates <= rounds/2; shown != rounds || skips == (rule == c.unsuited) {
				t.Errorf("%s on the path for %s: %d updates and %d shown in %d rounds", rule, c.strategy, l.updates, shown, rounds)
			}
		}
	}
}

// braking is a strategy that none of the built-in ones can stand in for.
type braking struct{}

const drag = 1.5

func (braking) Pose(t *Track, seconds float32) world.Pose {
	share := (1 - math.Exp(-drag*float64(seconds))) / drag
	return world.Pose{Position: t.Last.Position.Add(t.Last.Velocity.Scale(float32(share))), Rotation: t.Last.Rotation}
}

func TestACustomStrategySkips(t *testing.T) {
	puck := func(t float32) world.State { return posed(world.Vec3{float32(2 * math.Exp(-drag*float64(t))), 0, 0}) }
	updates := map[string]int{}
	for _, rule := range []string{"braking", Linear} {
		l := newLink(t, settingsFor(fine, Custom{"braking", braking{}}))
		l.treatment.Strategy = rule
		l.follow(puck)
		updates[rule] = l.updates
	}
	if updates["braking"] > updates[Linear]/2 {
		t.Errorf("updates: %v", updates)
	}
}

func TestTheFirstStrategyToMatchWins(t *testing.T) {
	for rule, want := range map[string]uint8{"linear,arc": numberLinear, "arc,linear": numberArc, "spin,ballistic,arc,linear": numberArc} {
		l := newLink(t, settingsFor(fine))
		l.treatment.Strategy = rule
		l.follow(line)
		if got := l.receiver.objects[1].strategy; got != want {
			t.Errorf("%s chose %s", rule, l.sender.names[got])
		}
	}
}

func TestOffShowsOnlyWhatWasSent(t *testing.T) {
	l := newLink(t, settingsFor(fine))
	l.treatment.Strategy = Off
	shown := l.follow(func(t float32) world.State { return posed(world.Vec3{0.008 * t, 0, 0}) })
	if shown != l.updates || shown > rounds*2/3 {
		t.Errorf("%d updates and %d shown", l.updates, shown)
	}
}

func TestMaxGapForcesAnUpdateOfAMovingObject(t *testing.T) {
	for _, gap := range []time.Duration{100 * time.Millisecond, 300 * time.Millisecond} {
		l := newLink(t, settingsFor(fine))
		l.treatment.MaxGap = gap
		l.follow(line)
		if want := int(rounds * interval * time.Second / tickRate / gap); l.updates < want || l.updates > want+3 {
			t.Errorf("a gap of %v: %d updates, want about %d", gap, l.updates, want)
		}
	}
}

func TestErraticMotionCostsLittleMoreThanPlainSending(t *testing.T) {
	size := map[string]int{}
	for _, rule := range []string{Auto, Off} {
		l, random := newLink(t, settingsFor(fine)), rand.New(rand.NewPCG(1, 2))
		l.treatment.Strategy = rule
		l.carry = func(frame []byte) {
			size[rule] += len(frame)
			l.deliver(frame)
		}
		l.follow(func(float32) world.State {
			return posed(world.Vec3{random.Float32(), random.Float32(), random.Float32()}.Scale(0.1))
		})
		if l.updates != rounds {
			t.Errorf("%s: %d updates in %d rounds", rule, l.updates, rounds)
		}
	}
	if size[Auto] > size[Off]*11/10 {
		t.Errorf("bytes: %v", size)
	}
}

func TestUnusableSettingsAreRefusedWithTheirCause(t *testing.T) {
	for cause, spoil := range map[string]func(*Settings){
		"tick rate":      func(s *Settings) { s.TickRate = 0 },
		"tolerance":      func(s *Settings) { s.Tolerance.Position = float32(math.NaN()) },
		"longest gap":    func(s *Settings) { s.LongestGap = -1 },
		"not built into": func(s *Settings) { s.Custom = []Custom{{Name: "braking"}} },
		"is taken":       func(s *Settings) { s.Custom = []Custom{{Linear, braking{}}} },
		"more than 32": func(s *Settings) {
			for i := range 27 {
				s.Custom = append(s.Custom, Custom{strings.Repeat("x", i+1), braking{}})
			}
		},
	} {
		s := settingsFor(fine)
		spoil(&s)
		if _, err := NewReceiver(s); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", cause, err)
		}
	}
}
