package integration

import (
	"fmt"
	"slices"
	"testing"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// legible leaves messages as they are on the wire, so that a link can pick them out by their text or size.
const legible = "message_compression: none"

// expectOnlyWhileAlive checks that each of an object's records came between a Spawn and
// a Despawn, and that its x lies within 10 of that Spawn's, which tells the object's lives apart.
func (m *match) expectOnlyWhileAlive(id uint32) {
	m.t.Helper()
	var life *wire.Spawn
	for _, a := range m.arrivals() {
		if spawn, err := wire.ParseSpawn(a.plain); err == nil && spawn.ID == id {
			life = &spawn
		}
		if despawn, err := wire.ParseDespawn(a.plain); err == nil && despawn.ID == id {
			life = nil
		}
		if r := a.record(id); r != nil && (life == nil || r.Body().Position.Distance(life.Position) > 10) {
			m.t.Fatalf("an update to %v at tick %d reached the client during the life of %+v", r.Body().Position, a.header.Tick, life)
		}
	}
}

// onEachLink runs a test once for each link on which a message can be lost.
func onEachLink(t *testing.T, test func(t *testing.T, m *match, lossy *link)) {
	onEachOutput(t, func(t *testing.T, via route) {
		for _, name := range []string{"host link", "client link"} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				r := start(t, setup{game: "tessera", route: via, hostLink: &clean, listener: legible})
				m := r.seat(clean)
				test(t, m, map[string]*link{"host link": r.hostProxy, "client link": m.link}[name])
			})
		}
	})
}

// moveThenRest keeps an object circling for some rounds, and returns its final
// record once the host has stopped listing it. Only a moving object's updates
// travel unreliably, and so can overtake anything.
func (m *match) moveThenRest(id uint32) wire.Record {
	m.t.Helper()
	const moving = 5
	stop := m.tick.Load() + moving*interval
	final := circling(id, wire.Full, stop)
	thenOmit := repeatThenOmit([]wire.Record{final})
	m.follow(func(tick uint32) []wire.Record {
		if tick < stop {
			return []wire.Record{circling(id, wire.Full, tick)}
		}
		return thenOmit(tick)
	})
	await(m.t, "the host has stopped listing the object", func() bool { return m.tick.Load() > stop+2*hostRepeats*interval })
	return final
}

func TestAnUpdateWaitsForASpawnThatWasLost(t *testing.T) {
	t.Parallel()
	onEachLink(t, func(t *testing.T, m *match, lossy *link) {
		m.announce(welcome)
		m.mention()
		release := lossy.withhold("Crate")
		m.announce(wire.Spawn{ID: spawned, Prefab: "Crate", Pose: circling(spawned, wire.Full, 0).Body().Pose})
		final := m.moveThenRest(spawned)
		if m.view.Has(spawned) {
			t.Fatal("the spawn was not lost")
		}
		release()
		m.awaitShown(final)
		m.expectOnlyWhileAlive(spawned)
	})
}

func TestNoStateOvertakesTheWelcome(t *testing.T) {
	t.Parallel()
	onEachLink(t, func(t *testing.T, m *match, lossy *link) {
		release := lossy.withhold(welcome.Context)
		m.announce(welcome)
		m.view.Place(1)
		final := m.moveThenRest(1)
		release()
		m.awaitShown(final)
		if first := m.arrivals()[0]; !first.is(wire.TypeWelcome) {
			t.Errorf("the first message is %s", describe(first.Message))
		}
	})
}

func TestAHeldUpdateDiesWithItsObjectAndTheIDCanBeReused(t *testing.T) {
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		r := start(t, setup{game: "tessera", route: via, listener: legible, config: "policy: {rules: [{match: {prefab: Crate}, interval: 3600}]}"})
		m := r.enter(clean)
		m.announce(wire.Spawn{ID: spawned, Prefab: "Crate", Pose: poseAt(0)})
		m.play(func(tick uint32) []wire.Record { return []wire.Record{resting(spawned, float32(tick%100)/20)} })
		await(t, "the crate has its first update", func() bool { return len(m.updates(spawned)) > 0 })
		await(t, "the rule is holding later ones back", func() bool { return r.count(world.Superseded) > 0 })

		// The host's snapshots trail its Despawn, as they can on another channel.
		m.announce(wire.Despawn{ID: spawned})
		await(t, "a late update is counted", func() bool { return r.count(world.Stale) > 0 })
		m.mention()

		release := m.link.withhold("Barrel")
		m.announce(wire.Spawn{ID: spawned, Prefab: "Barrel", Pose: poseAt(100)})
		m.mention(resting(spawned, 101))
		release()
		m.awaitShown(resting(spawned, 101))
		m.expectOnlyWhileAlive(spawned)
	})
}

func TestAnIDReusedAtOnceGetsNoUpdateOfItsFormerLife(t *testing.T) {
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		m := start(t, setup{game: "tessera", route: via, listener: legible, config: "policy: {rules: [{match: {prefab: Crate}, interval: 3600}]}"}).enter(clean)
		m.announce(wire.Spawn{ID: spawned, Prefab: "Crate", Pose: poseAt(0)})
		m.mention(resting(spawned, 1))
		m.awaitShown(resting(spawned, 1))
		m.mention(resting(spawned, 2)) // held by the rule

		release := m.link.withhold("Barrel")
		m.announce(wire.Despawn{ID: spawned}, wire.Spawn{ID: spawned, Prefab: "Barrel", Pose: poseAt(100)})
		m.awaitRounds(2)
		m.mention(resting(spawned, 101))
		release()
		m.awaitShown(resting(spawned, 101))
		m.expectOnlyWhileAlive(spawned)
	})
}

// expectResentAfter checks that an object is sent again because of a message, well before a refresh would send it.
func (m *match) expectResentAfter(messageType byte, r wire.Record) {
	m.t.Helper()
	await(m.t, "the message arrives", func() bool {
		return slices.ContainsFunc(m.arrivals(), func(a arrival) bool { return a.is(messageType) })
	})
	m.awaitRounds(2 * freshRounds)
	if !m.shows(r) {
		m.t.Errorf("object %#x was not sent again after the message of type %d", r.ID, messageType)
	}
}

func TestFragmentsAreSentAgainOnceTheMessageThatCreatesThemHasArrived(t *testing.T) {
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		for _, sub := range []uint8{240, 251} {
			t.Run(fmt.Sprint("custom ", sub), func(t *testing.T) {
				t.Parallel()
				m := start(t, setup{game: "tessera", route: via, listener: legible}).enter(clean)
				release := m.link.withhold("carve")
				m.mention(resting(fragment, 3))
				m.announce(wire.Custom{Sub: sub, Payload: []byte("carve")})
				m.awaitRounds(3)
				release()
				m.expectResentAfter(wire.TypeCustom, resting(fragment, 3))
			})
		}
	})
}

func TestAnObjectIsSentAgainAfterAnOwnerMessageClearsItsKeys(t *testing.T) {
	t.Parallel()
	onVirtualTime(t, func(t *testing.T, via route) {
		m := start(t, tesseraBy(via)).enter(clean)
		m.view.Place(1)
		m.mention(resting(1, 3))
		m.awaitShown(resting(1, 3))
		m.announce(wire.Owner{ID: 1, Owner: welcome.Client + 1})
		m.expectResentAfter(wire.TypeOwner, resting(1, 3))
	})
}

func TestARestingObjectReachesAClientThatCreatesItLate(t *testing.T) {
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		m := start(t, tesseraBy(via)).enter(clean)
		m.mention(resting(1, 3))
		m.awaitRounds(freshRounds)
		m.view.Place(1)
		m.awaitShown(resting(1, 3))
	})
}

func TestAnIdleObjectDoesNotStartMovingEarly(t *testing.T) {
	t.Parallel()
	onVirtualTime(t, func(t *testing.T, via route) {
		m := start(t, tesseraBy(via)).enter(clean)
		m.view.Place(1)
		m.mention(resting(1, 0))
		m.awaitShown(resting(1, 0))
		m.awaitRounds(5)
		m.mention(resting(1, 2))
		m.awaitShown(resting(1, 2))

		moved := where(m.updates(1), func(a arrival) bool { return a.record(1).Body().Position[0] > 1 })[0].header.Tick
		if pose, _ := m.view.Shown(1, float64(moved-interval)); !pose.Deviation(poseAt(0)).Within(tolerance) {
			t.Errorf("a round before it moved, the object is shown at %v", pose.Position)
		}
	})
}
