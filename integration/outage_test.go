package integration

import (
	"testing"
	"time"

	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

// busyScene is 220 kB/s of snapshots.
const busyScene = 126

var homeLink = netem.Link{Delay: 20 * time.Millisecond}

func TestStateIsFreshAfterABlackout(t *testing.T) {
	t.Parallel()
	onVirtualTime(t, recoverFromABlackout)
	if !testing.Short() {
		onRoutes(t, false, recoverFromABlackout)
		onFrameRoutes(t, recoverFromABlackout)
	}
}

// recoverFromABlackout checks that nothing old comes back. A busy machine can hold old state up in a
// process now and then, but a transport that keeps it does so after every blackout.
func recoverFromABlackout(t *testing.T, via route) {
	r := start(t, tesseraBy(via))
	m := r.enter(homeLink)
	m.play(crowd(busyScene))
	m.awaitRounds(10)
	for tries := 1; ; tries++ {
		oldest, recovery := r.blackOut(m)
		if oldest+freshRounds*interval >= recovery {
			return
		}
		if via.virtual || tries == 5 {
			t.Fatalf("state of tick %d came back after the link recovered at tick %d", oldest, recovery)
		}
		m.expectFresh()
	}
}

// blackOut cuts the link for 30 rounds. It returns the oldest tick that arrived afterwards, and the one at which the link recovered.
func (r *rig) blackOut(m *match) (oldest, recovery uint32) {
	t, earlier := r.t, m.events()
	m.link.become(blackout)
	events := series(30, 50)
	for _, event := range events {
		m.host.send(event)
		time.Sleep(m.period)
		r.expectShortTransportQueue()
	}
	recovery = m.tick.Load()
	events = append(earlier, events...)
	await(t, "the relay has caught up with the host", func() bool { return m.host.stats().Delivered == uint64(2+len(events)) })
	before := len(m.states())
	m.link.become(homeLink)

	oldest = recovery
	updated := map[uint32]bool{}
	await(t, "every object has been updated", func() bool {
		for _, a := range m.states()[before:] {
			oldest = min(oldest, a.header.Tick)
			for _, record := range a.records {
				updated[record.ID] = true
			}
		}
		return len(updated) == busyScene+1
	})
	if rounds := (m.tick.Load() - recovery) / interval; m.virtual && rounds > freshRounds+1 {
		t.Errorf("it took %d rounds to update every object", rounds)
	}
	await(t, "every event has arrived", func() bool { return len(m.events()) >= len(events) })
	expectSame(t, m.events(), events)
	return oldest, recovery
}

func TestAWorldThatStopsDuringABlackoutEndsWithinTolerance(t *testing.T) {
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		for name, config := range map[string]string{
			"dormant":     "",
			"not dormant": "policy: {rules: [{match: {}, dormant: false}]}",
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				lossy := netem.Link{Delay: 20 * time.Millisecond, Loss: 0.1}
				m := start(t, setup{game: "tessera", route: via, config: config}).enter(clean)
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
	})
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
			virtually(t, route{}, func(t *testing.T, via route) {
				r := start(t, setup{game: "tessera", route: via, config: c.config})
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
		})
	}
}
