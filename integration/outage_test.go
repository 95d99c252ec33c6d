package integration

import (
	"testing"
	"time"

	"snaprelay/internal/netem"
	"snaprelay/world"
)

// busyScene is 220 kB/s of snapshots.
const busyScene = 126

func TestStateIsFreshAfterABlackout(t *testing.T) {
	t.Parallel()
	onRoutes(t, false, func(t *testing.T, via route) {
		home := netem.Link{Delay: 20 * time.Millisecond}
		r := start(t, setup{game: "tessera", route: via})
		m := r.enter(home)
		m.play(crowd(busyScene))
		m.awaitRounds(10)

		m.link.become(blackout)
		events := series(30, 50)
		for _, event := range events {
			m.host.send(event)
			time.Sleep(m.period)
			r.expectShortTransportQueue()
		}
		before, recovery := len(m.states()), m.tick.Load()
		m.link.become(home)
		m.awaitRounds(freshRounds + 1)

		updated := map[uint32]bool{}
		for _, a := range m.states()[before:] {
			if a.header.Tick+freshRounds*interval < recovery {
				t.Fatalf("state of tick %d came back after the link recovered at tick %d", a.header.Tick, recovery)
			}
			for _, record := range a.records {
				updated[record.ID] = true
			}
		}
		if len(updated) != busyScene+1 {
			t.Errorf("%d of %d objects were updated within %d rounds", len(updated), busyScene+1, freshRounds)
		}
		await(t, "every event has arrived", func() bool { return len(m.events()) >= len(events) })
		expectSame(t, m.events(), events)
	})
}

func TestAWorldThatStopsDuringABlackoutEndsWithinTolerance(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"dormant":     "",
		"not dormant": "policy: {rules: [{match: {}, dormant: false}]}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lossy := netem.Link{Delay: 20 * time.Millisecond, Loss: 0.1}
			m := start(t, setup{game: "tessera", config: config}).enter(clean)
			m.play(crowd(busyScene))
			m.awaitRounds(10)

			m.link.become(blackout)
			final := crowd(busyScene)(m.tick.Load() + 2*interval)[:busyScene]
			m.follow(repeatThenOmit(final))
			time.Sleep(time.Second)
			m.link.become(lossy)
			m.awaitShown(final...)
		})
	}
}

func TestDelayDoesNotGrowOnAPathOfHalfTheHostsRate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config  string
		thinned bool
	}{
		"smaller records": {},
		"fewer records":   {"shaping: {rate: 100kB/s}\npolicy: {rules: [{match: {}, format: keep}]}", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, setup{game: "tessera", config: c.config})
			m := r.enter(clean)
			m.play(crowd(busyScene))
			m.awaitRounds(5)
			m.link.become(netem.Link{Delay: 20 * time.Millisecond, Rate: 110_000}) // its queue has no bound
			m.awaitRounds(60)
			m.expectFresh()
			r.expectShortTransportQueue()
			if c.thinned && r.count(world.Superseded) == 0 {
				t.Error("the update rate did not fall")
			}
		})
	}
}
