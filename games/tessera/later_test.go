package tessera_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/conf"
	"snaprelay/frame"
	"snaprelay/games/tessera"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/policy"
	"snaprelay/rangecoder"
	"snaprelay/shaping"
	"snaprelay/world"
)

const (
	firstDelay = 2 * sim.Interval // ticks, before a later client has tuned it
	ack        = 7
)

// laterGame is a scripted later host, a player's loop and the stand-in client, on virtual time.
type laterGame struct {
	*testing.T
	client       *sim.Client
	host, player adapters.Conn
	tick         uint32
	lose         func(tick uint32) bool // what reaches the player in that tick
	reports      [][]byte               // the Links that reached the host
	longestDelay float64
}

// framed stands in for the tunnel, by giving frames the channel after the game's.
type framed struct{ adapters.Conn }

func (c framed) Send(m world.Message) error {
	m.Channel = min(m.Channel, sim.Channels)
	return c.Conn.Send(m)
}

func (c framed) Receive(into []world.Message) ([]world.Message, error) {
	into, err := c.Conn.Receive(into)
	for i := range into {
		if into[i].Channel == sim.Channels {
			into[i].Channel = frame.Channel
		}
	}
	return into, err
}

func onEachOutput(t *testing.T, settings policy.Settings, rate int, story func(g *laterGame)) {
	for _, output := range []string{"native", "frames"} {
		t.Run(output, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				game := tessera.Game{NewCoder: func() tessera.Coder { return new(rangecoder.Coder) }}
				options := pipeline.Options{Game: game, Policy: settings, Shaping: shaping.Settings{PacketBytes: shaping.DefaultPacketBytes}, Limits: conf.DefaultLimits()}
				if options.Shaping.Rate = rate; output == "frames" {
					options.Frames = pipeline.FrameSettings(game, settings)
				}
				story(joinLater(t, options))
			})
		})
	}
}

func joinLater(t *testing.T, options pipeline.Options) *laterGame {
	must := func(conn adapters.Conn, err error) adapters.Conn {
		if err != nil {
			t.Fatal(err)
		}
		return conn
	}
	front, back := memory.Listen(memory.Options{}), memory.Listen(memory.Options{})
	options.Dial = back.Dial
	g := &laterGame{T: t, client: sim.NewClient(), lose: func(uint32) bool { return false }}
	g.player = must(front.Dial(t.Context(), adapters.Hello{Channels: sim.Channels + 1}))
	loop, done := pipeline.New(framed{must(front.Accept(t.Context()))}, options), make(chan struct{})
	go func() {
		defer close(done)
		loop.Run(t.Context())
	}()
	g.host = must(back.Accept(t.Context()))
	t.Cleanup(func() {
		<-done
		g.player.Close(context.Background(), 0)
		g.host.Close(context.Background(), 0)
		_, _ = front.Close(), back.Close()
	})
	g.player = must(rebuild.Wrap(framed{g.player}, tunnel.Welcome{Game: "tessera", Settings: json.RawMessage("{}"), Frames: options.Frames}, func(err error) { t.Error(err) }))
	g.send(world.Reliable, wire.Welcome{Client: 1, Context: "props=400", Later: true, Deltas: true}.Append(nil))
	g.spawn(me, 1)
	return g
}

func (g *laterGame) send(delivery world.Delivery, data []byte) {
	if err := g.host.Send(world.Message{Data: data, Channel: uint8(delivery), Delivery: delivery}); err != nil {
		g.Fatal(err)
	}
}

func (g *laterGame) spawn(id uint32, owner int32) {
	g.send(world.Reliable, wire.Spawn{ID: id, Owner: owner, Prefab: "Player", Pose: at(0).Pose}.Append(nil))
}

// play runs some rounds. Each is one part: the own record, and what list returns for the time in seconds.
func (g *laterGame) play(rounds int, list func(seconds float32) []wire.Record) {
	for range rounds * sim.Interval {
		if g.tick++; g.tick%sim.Interval == 0 {
			seconds := float32(g.tick) / sim.TickRate
			records := append([]wire.Record{record(me, wire.Full, seconds/1000)}, list(seconds)...)
			data := wire.AppendHeader(nil, wire.TypePart, wire.Header{Tick: g.tick, Ack: ack, Interval: sim.Interval, Depth: 2}, len(records))
			for _, r := range records {
				data = wire.AppendRecord(data, r)
			}
			g.send(world.Sequenced, data)
		}
		g.host.Flush()
		time.Sleep(time.Second / sim.TickRate)
		synctest.Wait()
		g.clientTick()
	}
}

func (g *laterGame) clientTick() {
	arrived, _ := g.player.Receive(nil)
	for _, m := range arrived {
		if m.Delivery == world.Reliable || !g.lose(g.tick) {
			g.client.Handle(m.Data)
		}
	}
	messages, _ := g.client.Advance()
	for _, data := range messages {
		_ = g.player.Send(world.Message{Data: data, Channel: 1, Delivery: world.Sequenced})
	}
	g.player.Flush()
	g.longestDelay = max(g.longestDelay, g.client.Delay())
	arrived, _ = g.host.Receive(nil)
	for _, m := range arrived {
		if m.Data[0] == wire.TypeLink {
			g.reports = append(g.reports, m.Data)
		}
	}
}

func (g *laterGame) wantDelayAtMost(ticks float64) {
	g.Helper()
	if g.longestDelay > ticks {
		g.Errorf("the client's delay reached %.1f ticks, want at most %.1f", g.longestDelay, ticks)
	}
}

func gliding(speed float32) func(float32) []wire.Record {
	return func(seconds float32) []wire.Record {
		return []wire.Record{record(1, wire.QuantizedBody, speed*seconds), record(2, wire.ExactTransform, speed*seconds)}
	}
}

// swarm is many objects whose motion no strategy foresees.
func swarm(count int) func(float32) []wire.Record {
	return func(seconds float32) (records []wire.Record) {
		for i := range count {
			records = append(records, record(uint32(i+1), wire.ExactTransform, float32(math.Sin(float64(seconds)*float64(3+i%17)))))
		}
		return records
	}
}

func withRule(change func(*world.Treatment)) policy.Settings {
	settings, treatment := policy.Defaults(), world.DefaultTreatment()
	change(&treatment)
	settings.Rules = []policy.Rule{{Treatment: treatment}}
	return settings
}

func TestAnObjectThatLeavesTheRadiusIsStopped(t *testing.T) {
	for name, change := range map[string]func(*world.Treatment){
		"by default":  func(*world.Treatment) {},
		"kept":        func(t *world.Treatment) { t.Format = world.FormatKeep },
		"not dormant": func(t *world.Treatment) { t.Dormant = false },
	} {
		t.Run(name, func(t *testing.T) {
			settings := withRule(change)
			settings.Radius = 5
			onEachOutput(t, settings, 0, func(g *laterGame) {
				g.play(300, gliding(2))
				g.wantDelayAtMost(firstDelay)
				keys := g.client.Keys(2)
				if last := keys[len(keys)-1]; !last.Stationary || last.Position[0] < 5 || last.Position[0] > 10 {
					g.Errorf("the last key is %+v", last)
				}
				g.play(2, gliding(0.1))
				if pose, _ := g.client.Shown(2, float64(g.tick)); pose.Position[0] > 2 {
					g.Errorf("back inside, it is shown at %v", pose.Position)
				}
			})
		})
	}
}

func TestSteadyMotionDoesNotLengthenTheDelay(t *testing.T) {
	for _, speed := range []float32{0.004, 0.03, 2} {
		t.Run(fmt.Sprint(speed), func(t *testing.T) {
			onEachOutput(t, policy.Defaults(), 0, func(g *laterGame) {
				g.play(400, gliding(speed))
				if pose, _ := g.client.Shown(2, float64(g.tick)); pose.Position.Distance(at(20*speed).Position) > 0.002 {
					g.Errorf("it is shown at %v", pose.Position)
				}
				if g.wantDelayAtMost(firstDelay); g.client.Delay() > sim.Interval+1.01 {
					g.Errorf("the delay ends at %.2f ticks, longer than without a relay", g.client.Delay())
				}
			})
		})
	}
}

func TestKeysThatAreHeldBackLengthenTheDelayByARoundAtMost(t *testing.T) {
	for name, c := range map[string]struct {
		rule          func(*world.Treatment)
		rate, objects int
	}{
		"divisor":   {func(t *world.Treatment) { t.Divisor = 2 }, 0, 10},
		"interval":  {func(t *world.Treatment) { t.Interval = 30 }, 0, 10},
		"frequency": {func(t *world.Treatment) { t.Frequency = 8 }, 0, 10},
		"budget":    {func(*world.Treatment) {}, 12_000, 200},
	} {
		t.Run(name, func(t *testing.T) {
			onEachOutput(t, withRule(c.rule), c.rate, func(g *laterGame) {
				g.play(240, swarm(c.objects))
				g.wantDelayAtMost(firstDelay + sim.Interval)
				still := swarm(c.objects)(99)
				g.play(60, func(float32) []wire.Record { return still })
				for _, r := range still {
					if pose, _ := g.client.Shown(r.ID, float64(g.tick)); !pose.Deviation(r.Body().Pose).Within(sim.RestTolerance) {
						g.Fatalf("object %d ends at %v, not %v", r.ID, pose, r.Body().Pose)
					}
				}
			})
		})
	}
}

func TestRealLossLengthensTheDelayAndIsKeptFromTheHost(t *testing.T) {
	onEachOutput(t, policy.Defaults(), 0, func(g *laterGame) {
		g.lose = func(tick uint32) bool { return tick%30 < 9 }
		g.play(100, gliding(2))
		if len(g.reports) < 4 || g.longestDelay <= firstDelay {
			g.Errorf("%d reports, and a delay of %.1f ticks", len(g.reports), g.longestDelay)
		}
		for _, report := range g.reports {
			if sim.CutsBudget(report) {
				g.Errorf("the host was told % x", report)
			}
		}
	})
}

// amongPlayers plays 100 rounds with others who are run from forwarded input, and returns for how many ticks the stalest went unchecked.
func (g *laterGame) amongPlayers(others int) (unchecked uint32) {
	var ids []uint32
	for i := range int32(others) {
		ids = append(ids, me+1+uint32(i))
		g.spawn(ids[i], 2+i)
	}
	for round := range 100 {
		g.play(1, func(seconds float32) (records []wire.Record) {
			g.send(world.Sequenced, sim.Forward(g.tick, ack, ids...))
			for _, id := range ids {
				body := at(seconds * float32(id-me))
				for i := range body.Prediction { // which nothing can compress
					body.Prediction[i] = float32(math.Sin(float64(g.tick*id + uint32(i))))
				}
				records = append(records, wire.Record{ID: id, Encoded: wire.AppendBody(nil, wire.Full, &body, false)})
			}
			return records
		})
		for _, id := range ids {
			if round > 0 {
				unchecked = max(unchecked, g.tick-g.client.Checked(id))
			}
		}
	}
	return unchecked
}

func TestForwardedPlayersGetInputFirstAndChecksAtAnyDistance(t *testing.T) {
	settings := policy.Defaults()
	settings.Radius = 5
	onEachOutput(t, settings, 0, func(g *laterGame) {
		if unchecked := g.amongPlayers(3); unchecked > 0 || g.client.Log().LateForwards > 0 {
			g.Errorf("%d of 100 came late, and a player went unchecked for %d ticks", g.client.Log().LateForwards, unchecked)
		}
	})
}

func TestForwardedPlayersDoNotCrowdOutTheOwnRecord(t *testing.T) {
	onEachOutput(t, policy.Defaults(), 16_000, func(g *laterGame) {
		unchecked := g.amongPlayers(20)
		rounds, log := map[uint32]bool{}, g.client.Log()
		for _, c := range log.Corrections {
			own := wire.AppendRecord(nil, record(me, wire.Full, float32(c.Tick)/sim.TickRate/1000))
			if rounds[c.Tick] = rounds[c.Tick] || c.Accepted; !bytes.Equal(c.Own, own) {
				g.Errorf("a correction of tick %d came with % x", c.Tick, c.Own)
			}
		}
		if len(rounds) < 100 || unchecked > 2*sim.TickRate || log.LateForwards > 0 {
			g.Errorf("own record in %d of 100 rounds, %d late Forwards, a player unchecked for %d ticks", len(rounds), log.LateForwards, unchecked)
		}
	})
}

func TestPredictedBodiesAreCheckedAsOftenAsTheyCanStray(t *testing.T) {
	const sliding, near, far = 1, 2, 3
	asleep := func(id uint32, x float32) wire.Record {
		r := record(id, wire.Predicted, x)
		r.Encoded[0] |= wire.FlagSleeping
		return r
	}
	onEachOutput(t, policy.Defaults(), 0, func(g *laterGame) {
		var farListed uint32
		for range 200 {
			g.play(1, func(seconds float32) []wire.Record {
				body := at(seconds)
				body.Velocity = world.Vec3{1, 0, 0}
				records := []wire.Record{{ID: sliding, Encoded: wire.AppendBody(nil, wire.Predicted, &body, false)}}
				if g.tick%sim.TickRate == sim.Interval {
					records, farListed = append(records, asleep(near, 1), asleep(far, 12)), g.tick
				}
				return records
			})
			for id, since := range map[uint32]uint32{sliding: g.tick, near: max(g.tick-sim.Interval, 1), far: farListed} {
				if checked := g.client.Checked(id); checked < since {
					g.Fatalf("at tick %d, body %d was last checked at %d", g.tick, id, checked)
				}
			}
		}
	})
}
