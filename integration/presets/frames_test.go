package presets

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/policy"
	"snaprelay/world"
)

func (p *player) askForDivisor(t *testing.T, id world.Key, divisor uint8) {
	must(t, p.conn.Send(rebuild.Divisor(id, divisor)))
	p.conn.Flush()
}

func TestAPlayersDivisorSlowsOneObjectForThatPlayerAlone(t *testing.T) {
	for _, preset := range []string{"fusion", "smooth"} {
		t.Run(preset, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				config := fmt.Sprintf("policy: {preset: %s, rules: [{match: {ids: 2}, divisor: 2}]}", preset)
				s := startSwarm(t, 3, conf.Frames, config)
				asker, other := s.join(), s.join()
				configured := [3]int{40, 40, 20}
				expect := func(when string, want [3]int) {
					t.Helper()
					s.measure(2 * time.Second)
					for id := range uint16(3) {
						expectAbout(t, fmt.Sprintf("%s, the asker's updates of object %d", when, id), asker.updates(id), want[id])
						expectAbout(t, fmt.Sprintf("%s, the other's updates of object %d", when, id), other.updates(id), configured[id])
					}
				}
				expect("at first", configured)

				asker.askForDivisor(t, 1, 4)
				asker.askForDivisor(t, 2, 1)
				asker.askForDivisor(t, 99, 4) // there is no such object
				expect("once set", [3]int{40, 10, 40})

				s.reload(config)
				expect("after a reload", [3]int{40, 10, 40})

				asker.askForDivisor(t, 1, 0)
				asker.askForDivisor(t, 2, 0)
				expect("once cleared", configured)

				asker.askForDivisor(t, 1, 20)
				s.play(time.Second)
				s.expectSameWorld()
			})
		})
	}
}

func TestBoltSendsPropertiesByPriorityUpToTheCap(t *testing.T) {
	for _, c := range []struct {
		name, rule string
		fixedData  bool
		want       changes // in 120 packets
	}{
		{"no cap", "", false, changes{120, 120, 120, 120}},
		// The rotation must miss three packets to pass the position: 1 + 3 > 3.
		{"position first", "max_properties: 1, properties: {position: 3, rotation: 1}", true, changes{90, 30, 0, 0}},
		{"rotation first", "max_properties: 1, properties: {position: 1, rotation: 6}", true, changes{20, 100, 0, 0}},
		{"equals take turns", "max_properties: 1", false, changes{40, 40, 40, 0}},
		{"data always", "max_properties: 2, properties: {data: 100}", false, changes{60, 60, 120, 120}},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := startSwarm(t, 2, conf.Frames, "policy: {preset: bolt, rules: [{match: {ids: 0}, "+c.rule+"}]}")
				s.fixedData = c.fixedData
				p := s.join()
				s.measure(6 * time.Second)
				got := p.changes[0]
				expectAbout(t, "positions", got.position, c.want.position)
				expectAbout(t, "rotations", got.rotation, c.want.rotation)
				expectAbout(t, "changes of data", got.data, c.want.data)
				expectAbout(t, "updates with several properties", got.several, c.want.several)
				expectAbout(t, "whole updates of an object outside the rule", p.changes[1].several, 120)
				s.expectSameWorld()
			})
		})
	}
}

func TestCappedPropertiesAllArriveOverALossyLink(t *testing.T) {
	for _, preset := range policy.Presets() {
		t.Run(preset, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := startSwarm(t, 20, conf.Frames, "policy: {preset: "+preset+", rules: [{match: {}, max_properties: 1, properties: {position: 3}}]}")
				s.join()
				s.front.SetLinks(lossy, lossy)
				s.play(2 * time.Second)
				s.expectSameWorld()
			})
		})
	}
}
