package pipeline_test

import (
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"snaprelay/adapters/memory"
	"snaprelay/games/godot3"
	"snaprelay/games/godot4"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

// expectNoMoreThanTheHostSent looks at what has been added since some earlier figures, as the dashboard's rates do.
func (r *rig) expectNoMoreThanTheHostSent(before pipeline.Bytes) {
	r.Helper()
	b := r.player.Stats().Bytes
	if kept, sent := b.AfterPolicy-before.AfterPolicy, b.FromHost-before.FromHost; kept > sent || kept == 0 {
		r.Errorf("%d bytes after the policy, of the host's %d", kept, sent)
	}
}

func TestThePolicyKeepsNoMoreOfARecordedGodotGameThanItWasGiven(t *testing.T) {
	for name, rules := range map[string][]godot3.Rule{
		"bomber": {{Node: "World/Players/<peer>", Set: "puppet_pos = position"}, {Node: "World/Players/<peer>", Set: "puppet_motion = direction"}},
		"pong":   {{Node: "Pong/*", Call: "set_pos_and_motion(position, vy)"}},
		"worldstate": {{Node: "GameServer", Split: true, Call: `ReceiveWorldState({"T": stamp,
			"Enemies": {id: {"EnemyLocation": position}, ...}, peer: {"P": position, "F": direction}, ...})`}},
	} {
		virtually(t, func(r *rig) {
			r.describe()
			var err error
			r.options.Game, err = godot3.New(godot3.Settings{State: rules})
			r.must(err)
			r.join()
			file, err := os.Open("../../../testdata/recordings/godot3-" + name + ".rec.gz")
			r.must(err)
			defer file.Close()
			reader, err := recording.NewReader(file)
			for began := time.Now(); err == nil && time.Since(began) < 15*time.Second; {
				var e recording.Entry
				if e, err = reader.Next(); e.Player == 1 && e.Kind == recording.FromHost {
					r.discardAfter(e.At-time.Since(began), r.client)
					r.send(r.host, e.Message)
				}
			}
			if !errors.Is(err, io.EOF) && !errors.Is(err, recording.ErrCutOff) {
				r.must(err)
			}
			r.discardAfter(3*time.Second, r.client)
			r.expectNoMoreThanTheHostSent(pipeline.Bytes{})
		})
	}
}

func TestADeltaCountsOnlyThePropertiesThatItHad(t *testing.T) {
	delta := func(mask uint32, values ...float32) world.Message {
		data := []byte{0x16}
		words := []uint32{1<<31 | 1, mask, 0, uint32(16 * len(values))}
		for _, x := range values {
			words = slices.Concat(words, []uint32{9, math.Float32bits(x), 0, 0})
		}
		for _, word := range words {
			data = little.AppendUint32(data, word)
		}
		return world.Message{Data: data}
	}
	virtually(t, func(r *rig) {
		r.describeGodot(godot4.Settings{UnreliableDeltas: true, Poses: []godot4.Pose{{OnChange: &godot4.Motion{Position: []int{0}, Rotation: []int{1}, Velocity: []int{2}}}}})
		r.join()
		r.send(r.host, delta(7, 1, 1, 1))
		r.discardAfter(time.Second, r.client)
		before := r.player.Stats().Bytes
		for n := range 20 {
			r.send(r.host, delta(1, float32(2+n)))
			r.discardAfter(time.Second, r.client) // long enough for the relay to repeat it
		}
		r.expectNoMoreThanTheHostSent(before)
	})
}

func TestALimitNamesItsSource(t *testing.T) {
	for _, c := range []struct {
		config, operator, link int
		want                   pipeline.LimitSource
	}{
		{},
		{config: 30_000, want: pipeline.FromConfig},
		{config: 30_000, operator: 50_000, want: pipeline.FromOperator},
		{link: 40_000, want: pipeline.FromLink},
		{config: 150_000, operator: 100_000, link: 40_000, want: pipeline.FromLink},
	} {
		virtually(t, func(r *rig) {
			r.describeGodot(godot4.Settings{UnreliableDeltas: true, Poses: []godot4.Pose{{OnChange: &godot4.Motion{Position: []int{0}}}}})
			r.options.Shaping.Rate = c.config
			r.joinBy(way{}, memory.Link{Delay: 20 * time.Millisecond, Rate: c.link})
			r.must(r.player.SetRate(r.Context(), c.operator))
			for n := range 150 {
				r.send(r.host, deltas(150, float32(2+n)))
				r.discardAfter(time.Second/30, r.client)
			}
			rate, source := r.player.Stats().Limited()
			if set := max(c.config, c.operator); source != c.want || c.link == 0 && rate != set || c.link > 0 && (rate < c.link/3 || rate > 2*c.link) {
				r.Errorf("%+v: the limit is %d, from %q", c, rate, source)
			}
		})
	}
}
