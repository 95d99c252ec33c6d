package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters/memory"
	"snaprelay/conf"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/lab/sim"
	"snaprelay/shaping"
	"snaprelay/world"
)

var loadRoom = sync.OnceValues(func() (*sim.Trace, error) { return sim.LoadTrace("../../../testdata/traces/room.phyt.gz") })

// runVirtual plays a case on virtual time, on the room trace unless it has another.
func runVirtual(t *testing.T, c Case) (result Result) {
	t.Helper()
	var err error
	if c.Trace == nil {
		if c.Trace, err = loadRoom(); err != nil {
			t.Fatal(err)
		}
	}
	c.Virtual = true
	synctest.Test(t, func(t *testing.T) { result, err = Run(t.Context(), c) })
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func checkFaultless(t *testing.T, r Result) {
	t.Helper()
	if err := r.Err(); err != nil || r.Disconnected != "" {
		t.Errorf("%v %s", err, r.Disconnected)
	}
	if r.Events == 0 || r.OwnArrived == 0 || r.Samples == 0 {
		t.Errorf("nothing was measured: %+v", r)
	}
}

func TestRelayLosesNothingOnAnyLink(t *testing.T) {
	forms := []sim.Props{sim.FullProps, sim.PackedProps, sim.PredictedProps}
	for i, link := range links {
		for seed, props := range forms {
			if testing.Short() && seed != i%len(forms) {
				continue // every link and every form still has a turn
			}
			t.Run(fmt.Sprint(link.Name, "/", props), func(t *testing.T) {
				r := runVirtual(t, Case{Link: link, Contender: Relay, Props: props, Seed: uint64(seed)})
				checkFaultless(t, r)
				if r.LargestState > shaping.DefaultPacketBytes || r.OwnArrived < r.OwnSent*9/10 {
					t.Errorf("largest state %d bytes; %d of %d own records", r.LargestState, r.OwnArrived, r.OwnSent)
				}
				if link.Rate > 0 && r.Wire > 1.03*float64(link.Rate) {
					t.Errorf("wire %.0f B/s at a rate of %d", r.Wire, link.Rate)
				}
				if props == sim.PredictedProps && (len(r.PropRecords) != 1 || r.PredictedParts == 0 || r.PredictedAlone > 0) {
					t.Errorf("props came as %v; %d of %d parts lacked the own record", r.PropRecords, r.PredictedAlone, r.PredictedParts)
				}
			})
		}
	}
}

func TestRelayBeatsDirectOnACleanLink(t *testing.T) {
	direct, relay := runVirtual(t, Case{Contender: Direct}), runVirtual(t, Case{Contender: Relay})
	checkFaultless(t, direct)
	if relay.Wire > direct.Wire/5 || relay.PositionMM > 1.3*direct.PositionMM || relay.RotationDeg > direct.RotationDeg+0.15 {
		t.Errorf("relay %+v\ndirect %+v", relay, direct)
	}
}

func TestRelayBeatsTheEngineOnATightLink(t *testing.T) {
	engine, relay := runVirtual(t, Case{Link: Tight, Contender: Engine}), runVirtual(t, Case{Link: Tight, Contender: Relay})
	checkFaultless(t, engine)
	if relay.PositionMM > engine.PositionMM/5 || relay.RotationDeg > engine.RotationDeg {
		t.Errorf("relay %+v\nengine %+v", relay, engine)
	}
}

func TestDirectFailsOnATightLink(t *testing.T) {
	if r := runVirtual(t, Case{Link: Tight, Contender: Direct}); r.PositionMM < 500 || r.Astray == 0 || r.EventsLost == 0 {
		t.Errorf("%+v", r)
	}
}

// A steady acceleration a puts the chord between keys three ticks apart a·dt² off
// the path at two ticks in three, so every figure can be worked out by hand.
func TestMetricsMatchArithmetic(t *testing.T) {
	const acceleration, dt, delay = 3.6, 1.0 / sim.TickRate, 50 * time.Millisecond
	trace := &sim.Trace{Players: 1}
	for frame := range 4 * sim.TickRate {
		seconds := float32(frame) * dt
		moving := sim.Body{
			Pose:     world.Pose{Position: world.Vec3{acceleration * seconds * seconds / 2}, Rotation: world.Identity},
			Velocity: world.Vec3{acceleration * seconds},
		}
		trace.Frames = append(trace.Frames, []sim.Body{moving, moving, {Pose: world.Pose{Rotation: world.Identity}}})
	}
	r := runVirtual(t, Case{Trace: trace, Contender: Direct, Everything: true, Link: Link{Down: netem.Link{Delay: delay}}})
	checkFaultless(t, r)
	const snapshots, events = 20 * (13 + 3*86), 10 * 6
	for name, c := range map[string]struct{ got, low, high float64 }{
		"position": {r.PositionMM, 0.99 * acceleration * dt * dt * 2000 / 3, 1.01 * acceleration * dt * dt * 2000 / 3},
		"rotation": {r.RotationDeg, 0, 0},
		"samples":  {float64(r.Samples), 180, 180},
		"own sent": {float64(r.OwnSent), 60, 60},
		"own age":  {math.Round(r.OwnAgeP99MS), 50, 50},
		"wire":     {r.Wire, snapshots + events + 20*memory.HeaderBytes, snapshots + events + 30*50},
	} {
		if c.got < c.low || c.got > c.high {
			t.Errorf("%s is %v, want %v to %v", name, c.got, c.low, c.high)
		}
	}
}

func TestRunOnSockets(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays five games in real time")
	}
	trace := sim.Scene{Props: 40, Players: 2, Duration: 2 * time.Second}.Trace()
	var running sync.WaitGroup
	webrtc := Relay.With("webrtc", func(_ *conf.Config, l *conf.Listener) { l.Transport = conf.WebRTC })
	behindConnect := webrtc
	behindConnect.Connect = true
	for _, c := range []Case{{Contender: Direct, TickedHost: true}, {Contender: Engine}, {Contender: Relay}, {Contender: webrtc}, {Contender: behindConnect}} {
		c.Trace, c.Link = trace, Clean
		running.Go(func() {
			r, err := Run(t.Context(), c)
			if err != nil {
				t.Errorf("%s: %v", c.Contender, err)
			}
			checkFaultless(t, r)
			if r.Wire == 0 {
				t.Errorf("%s: nothing crossed the link", c.Contender)
			}
		})
	}
	running.Wait()
}

func TestRunStopsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := Run(ctx, Case{Trace: sim.Yard(), Contender: Relay, Virtual: true}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("error %v", err)
		}
	})
}
