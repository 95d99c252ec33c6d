package integration

import (
	"context"
	"fmt"
	"testing"
	"time"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/lab/sim"
	"snaprelay/shaping"
)

// packedError is how far the host's own rounding to 1/512 m can move a body. Frames keep within tolerance of the rounded pose.
const packedError = 0.0017

// playStandIn plays a whole stand-in game over a lossy link. One client is there from the
// start, and one joins when the world has stopped. Both must end up with all of it.
func playStandIn(t *testing.T, via route, config string, options sim.HostOptions) (*sim.Client, sim.Verdict) {
	options.Trace, options.Clients = sim.Scene{Props: 100, Players: 2, Duration: 2 * time.Second, Seed: 1}.Trace(), 1
	r := start(t, setup{game: "tessera", route: via, config: config})
	host := sim.StartHost(r.host, options)
	t.Cleanup(host.Close)
	join := func() *sim.Client {
		client := sim.NewClient()
		conn, _ := r.connect(netem.Link{Delay: 30 * time.Millisecond, Loss: 0.05}, twoChannels)
		inBackground(t, func(ctx context.Context) {
			if err := client.Play(ctx, conn); err != nil {
				t.Errorf("a client stopped playing: %v", err)
			}
		})
		return client
	}
	first := join()
	select {
	case <-host.Rested():
	case <-time.After(patience):
		t.Fatal("the replay did not end")
	}
	limit := sim.RestTolerance
	if via.frames && options.Props == sim.PackedProps {
		limit.Position = packedError + tolerance.Position
	}
	judge := func(c *sim.Client) sim.Verdict {
		truth := host.Truth(c.ID())
		verdict := c.Judge(truth)
		verdict.Astray = len(c.AstrayBeyond(truth, limit))
		return verdict
	}
	for i, c := range []*sim.Client{first, join()} {
		defer func() { t.Logf("client %d: %+v", i+1, judge(c)) }()
		await(t, fmt.Sprintf("client %d has everything", i+1), func() bool { return c.ID() != 0 && judge(c).Err() == nil })
	}
	verdict := judge(first)
	if inputs := host.Truth(first.ID()).Inputs; verdict.Events == 0 || verdict.OwnRecords == 0 || inputs == 0 {
		t.Errorf("%d events, %d own records and %d inputs, want some of each", verdict.Events, verdict.OwnRecords, inputs)
	}
	if !via.frames && verdict.LargestState > shaping.DefaultPacketBytes {
		t.Errorf("a part had %d bytes", verdict.LargestState)
	}
	return first, verdict
}

func TestEveryKindOfHostEndsWithNothingLostOrAstray(t *testing.T) {
	skipIfShort(t, "it plays eight games in real time")
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		for name, options := range map[string]sim.HostOptions{
			"full records":   {Props: sim.FullProps},
			"packed records": {Props: sim.PackedProps},
			"parts":          {Optimized: true},
			"parts, thinned": {Optimized: true, Budget: 20_000},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				playStandIn(t, via, "shaping: {rate: 34kB/s}", options)
			})
		}
	})
}

func TestPredictedRecordsStayPredictedBesideTheOwnRecords(t *testing.T) {
	skipIfShort(t, "it plays two games in real time")
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		client, verdict := playStandIn(t, via, "shaping: {rate: 220kB/s}", sim.HostOptions{Props: sim.PredictedProps})
		if verdict.PredictedParts == 0 || verdict.PredictedAlone > 0 {
			t.Errorf("%d of %d parts with Predicted records lacked the own records", verdict.PredictedAlone, verdict.PredictedParts)
		}
		for kind, n := range client.Log().SceneKinds {
			if wire.Kind(kind) != wire.Predicted && n > 0 {
				t.Errorf("%d props arrived as %v", n, wire.Kind(kind))
			}
		}
	})
}
