package presets

import (
	"fmt"
	"testing"
	"time"

	"snaprelay/policy"
)

func TestANewPolicyReachesAConnectedPlayer(t *testing.T) {
	onEachOutput(t, func(t *testing.T, output string) {
		s := startSwarm(t, 2, output, "")
		p := s.join()
		for _, step := range []struct {
			config string
			want   [2]int // updates of each object in 2 s
		}{
			{"", [2]int{40, 40}},
			{"policy: {rules: [{match: {ids: 1}, interval: 5}]}", [2]int{40, 8}},
			{"policy: {preset: fusion, rules: [{match: {ids: 0}, divisor: 4}]}", [2]int{10, 40}},
			{"policy: {preset: bolt, send_rate: 10Hz}", [2]int{20, 20}},
			{"", [2]int{40, 40}},
		} {
			s.reload(step.config)
			s.measure(2 * time.Second)
			for id := range uint16(2) {
				// Where a preset paces its packets, a count can start and end between two of those as well.
				if got := p.updates(id); got < step.want[id]-2 || got > step.want[id]+2 {
					t.Errorf("updates of object %d under %q: %d, want %d", id, step.config, got, step.want[id])
				}
			}
		}
		s.expectSameWorld()
	})
}

func TestANewRateReachesAConnectedPlayer(t *testing.T) {
	onEachOutput(t, func(t *testing.T, output string) {
		s := startSwarm(t, 100, output, "")
		p := s.join()
		for _, rate := range []int{16_000, 4_000, 12_000} {
			s.reload(fmt.Sprintf("shaping: {rate: %dB/s}", rate))
			s.play(time.Second)
			if got := s.wireRate(func() { s.play(2 * time.Second) }); got > rate*105/100 || got < rate*85/100 {
				t.Errorf("%d bytes a second left, at a rate of %d", got, rate)
			}
		}
		s.reload("")
		s.measure(2 * time.Second)
		expectAbout(t, "updates in 2 s with no rate", p.updates(0), 40)
		s.expectSameWorld()
	})
}

func TestEachPresetCanFollowEachOtherInMidGame(t *testing.T) {
	onEachOutput(t, func(t *testing.T, output string) {
		s := startSwarm(t, 30, output, "")
		p := s.join()
		s.front.SetLinks(lossy, lossy)
		for _, from := range policy.Presets() {
			for _, to := range policy.Presets() {
				for _, preset := range []string{from, to} {
					s.reload("shaping: {rate: 8kB/s}\npolicy: {preset: " + preset + "}")
					s.play(6 * round)
				}
				if len(p.changes) < len(s.objects)/2 {
					t.Errorf("only %d objects were sent in the six rounds after %s became %s", len(p.changes), from, to)
				}
			}
		}
		s.expectSameWorld()
	})
}
