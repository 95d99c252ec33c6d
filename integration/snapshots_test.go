package integration

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/netem"
	"snaprelay/shaping"
	"snaprelay/world"
)

var tessera = setup{game: "tessera"}

func tesseraBy(via route) setup { return setup{game: "tessera", route: via} }

// padTo fills each snapshot up to an exact size, with a tail that a client ignores.
func (m *match) padTo(size int) {
	m.encode = func(h wire.Header, records ...wire.Record) []byte {
		msg := snapshot(h, records...)
		return append(msg, make([]byte, size-len(msg))...)
	}
}

// fragmentThreshold finds the largest unreliable message that ENet does not turn reliable, and proves it.
func fragmentThreshold(t *testing.T) int {
	p := start(t, unthrottled).join(clean)
	size := p.host.conn.Overhead().Payload
	fits, over := unreliable(numbered(1, size)), unreliable(numbered(2, size+1))
	p.host.send(fits, over)
	over.Delivery = world.Reliable
	p.client.expect(fits, over)
	return size
}

func TestLargeSnapshotsBecomeSmallPartsThatStayFresh(t *testing.T) {
	t.Parallel()
	threshold := fragmentThreshold(t)
	for _, size := range []int{threshold, threshold + 1, 20_000} {
		t.Run(fmt.Sprint(size, " bytes"), func(t *testing.T) {
			t.Parallel()
			m := start(t, tessera).enter(netem.Link{Delay: 50 * time.Millisecond, Loss: 0.02})
			m.padTo(size)
			m.play(crowd(size/87 - 2))
			m.awaitRounds(50)
			m.expectFresh()
			if n := len(where(m.states(), func(a arrival) bool { return a.Delivery == world.Reliable && a.record(avatar) != nil })); n > 0 {
				t.Errorf("%d of the player's own states were sent reliably", n)
			}
			m.settle()
			m.expectSmallParts()
		})
	}
}

func TestSnapshotsOfTwoDatagramsDoNotHangALossyLink(t *testing.T) {
	t.Parallel()
	onVirtualTime(t, crossALossyLink)
	if !testing.Short() {
		onRoutes(t, false, crossALossyLink)
	}
}

func crossALossyLink(t *testing.T, via route) {
	const roundsPerSecond = 50
	m := start(t, tesseraBy(via)).enter(netem.Link{Delay: 100 * time.Millisecond, Loss: 0.06})
	m.period = time.Second / roundsPerSecond
	m.padTo(2500)
	m.play(crowd(27))
	events := series(15, 30)
	for _, event := range events {
		m.host.send(event)
		m.awaitRounds(5)
	}

	if !via.frames {
		m.expectSmallParts()
	}
	states := m.states()
	for i, a := range states[1:] {
		if silence := int(a.hostTick-states[i].hostTick) / interval; via.virtual && silence > roundsPerSecond {
			t.Errorf("nothing arrived for %d rounds before tick %d", silence, a.hostTick)
		}
	}
	await(t, "every event has arrived", func() bool { return len(m.events()) >= len(events) })
	expectSame(t, m.events(), events)
}

func TestTrafficFollowsTheMovingObjectsAndALateJoinerGetsThemAll(t *testing.T) {
	t.Parallel()
	onVirtualTime(t, func(t *testing.T, via route) {
		const objects, moving = 2000, 20
		var still []wire.Record
		for id := uint32(moving + 1); id <= objects; id++ {
			still = append(still, circling(id, wire.Packed, 0))
		}
		everything := func(tick uint32) []wire.Record { return append(crowd(moving)(tick), still...) }
		r := start(t, tesseraBy(via))
		first := r.enter(clean)
		first.play(everything)
		first.awaitShown(still...)

		meter, from := first.link.meter(), first.tick.Load()
		first.awaitRounds(30)
		rounds := int(first.tick.Load()-from) / interval
		if sent, offered := meter.read(), rounds*len(snapshot(headerAt(0), everything(0)...)); sent > offered/10 {
			t.Errorf("%d bytes were sent for the host's %d", sent, offered)
		}
		for id := range uint32(moving) {
			if n := len(where(first.updates(id+1), func(a arrival) bool { return a.header.Tick > from })); n < rounds/3 {
				t.Errorf("moving object %d had %d updates in %d rounds", id+1, n, rounds)
			}
		}

		late := r.enter(clean)
		late.play(everything)
		late.awaitShown(still...)
		late.settle()
	})
}

func TestOwnRecordsComeFirstTogetherAndBitExact(t *testing.T) {
	t.Parallel()
	onVirtualTime(t, func(t *testing.T, via route) {
		r := start(t, setup{game: "tessera", route: via, config: "shaping: {rate: 34kB/s}"})
		m := r.enter(clean)
		const vehicle, sceneObject = spawned, 7
		m.view.Place(sceneObject)
		m.announce(wire.Spawn{ID: vehicle, Owner: welcome.Client, Pose: poseAt(0)}, wire.Owner{ID: sceneObject, Owner: welcome.Client})
		await(t, "the relay knows that the client has all four messages", func() bool { return r.downstream().Delivered == 4 })
		m.play(func(tick uint32) []wire.Record { return append(crowd(300)(tick), circling(vehicle, wire.Full, tick)) })
		m.awaitRounds(30)

		newest, leads := uint32(0), 0
		for _, a := range m.states() {
			if a.header != headerAt(a.header.Tick) {
				t.Fatalf("a part has the header %+v, want %+v", a.header, headerAt(a.header.Tick))
			}
			if a.header.Tick <= newest {
				continue
			}
			newest = a.header.Tick
			leads++
			for _, id := range []uint32{avatar, vehicle, sceneObject} {
				if want := circling(id, wire.Full, newest).Encoded; !bytes.Equal(a.record(id), want) {
					t.Fatalf("the first part of tick %d has %x for object %#x, want %x", newest, a.record(id), id, want)
				}
			}
		}
		if rounds := int(newest / interval); leads+int(m.host.stats().Discarded) < rounds {
			t.Errorf("the client heard of %d of %d rounds", leads, rounds)
		}
	})
}

func TestAnOwnGroupTooLargeForAPacketStaysOneMessageAndIsCounted(t *testing.T) {
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		const owned = 40
		r := start(t, tesseraBy(via))
		m := r.enter(clean)
		for i := range uint32(owned) {
			m.announce(wire.Spawn{ID: spawned + i, Owner: welcome.Client, Pose: poseAt(0)})
		}
		group := func(tick uint32) (records []wire.Record) {
			for i := range uint32(owned) {
				records = append(records, circling(spawned+i, wire.Full, tick))
			}
			return records
		}
		m.play(group)
		m.awaitRounds(10)
		from := m.tick.Load()
		m.awaitRounds(10)

		var groups []arrival
		await(t, "a group arrives", func() bool {
			groups = where(m.states(), func(a arrival) bool { return a.header.Tick > from && len(a.records) > 0 })
			return len(groups) > 0
		})
		for _, a := range groups {
			if want := snapshot(headerAt(a.header.Tick), group(a.header.Tick)...); !bytes.Equal(a.plain[1:], want[1:]) || a.Delivery == world.Reliable {
				t.Fatalf("tick %d came as %s with %d records", a.header.Tick, describe(a.Message), len(a.records))
			}
		}
		await(t, "the groups are counted", func() bool { return r.count(world.Oversize) >= len(groups) })
	})
}

func TestUnderATightRateTheBacklogIsOnlyTheNewestState(t *testing.T) {
	t.Parallel()
	t.Run("smooth", func(t *testing.T) { expectOnlyTheNewestState(t, "smooth") })
	t.Run("fusion", func(t *testing.T) { expectOnlyTheNewestState(t, "fusion") })
}

func expectOnlyTheNewestState(t *testing.T, preset string) {
	onVirtualTime(t, func(t *testing.T, via route) {
		const objects = 400
		r := start(t, setup{game: "tessera", route: via, config: "shaping: {rate: 34kB/s}\npolicy: {preset: " + preset + "}"})
		m := r.enter(clean)
		meter, events := m.link.meter(), series(20, 200)
		m.play(crowd(objects))
		for _, event := range events {
			m.host.send(event)
			m.awaitRounds(2)
			r.expectShortTransportQueue()
		}
		meter.expectWithin(t, 34_000)
		m.expectFresh()
		type key struct {
			tick uint32
			pose world.Pose
		}
		last := map[uint32]key{}
		for _, a := range m.states() {
			for _, got := range a.records {
				now, before := key{a.header.Tick, got.Body().Pose}, last[got.ID]
				// After 251 ms of silence a receiver of frames takes an object for waking, and repeats its last pose first.
				held := now.pose == before.pose && now.tick+interval-before.tick >= 15
				truth := circling(got.ID, wire.Full, now.tick).Body().Pose
				d := now.pose.Deviation(truth)
				// With no room to correct it, an object is extrapolated unless stopping it would be twice as good.
				extrapolated := via.frames && preset == "smooth" && before.tick > 0 && tolerances(d) <= 2*tolerances(before.pose.Deviation(truth))
				if !d.Within(tolerance) && !held && !extrapolated {
					t.Fatalf("object %d is off by %+v from where it was at tick %d", got.ID, d, now.tick)
				}
				last[got.ID] = now
			}
		}
		for id := range uint32(objects) {
			if len(m.view.Keys(id+1)) == 0 {
				t.Fatalf("object %d is starved", id+1)
			}
		}
		if r.count(world.Superseded) == 0 {
			t.Error("no state was counted as superseded")
		}
		m.settle()
		expectSame(t, m.events(), events)
	})
}

func tolerances(d world.Deviation) float32 {
	return d.Position/tolerance.Position + d.Rotation/tolerance.Rotation
}

func (r *rig) expectShortTransportQueue() {
	r.t.Helper()
	if backlog := r.downstream().Backlog; backlog > 8*shaping.DefaultPacketBytes {
		r.t.Fatalf("%d bytes wait in the transport", backlog)
	}
}

func TestAPlayerGetsOnlyWhatTheHostSentToThatPlayer(t *testing.T) {
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		const shared = 1
		r := start(t, tesseraBy(via))
		matches := map[uint32]*match{10: r.enter(clean), 20: r.enter(clean)} // by the object that only that player is shown
		for secret, m := range matches {
			m.play(always(resting(shared, float32(secret)), resting(secret, 0)))
			m.host.send(reliable(numbered(int(secret), 10)))
		}
		for secret, m := range matches {
			m.awaitRounds(10)
			m.awaitShown(resting(shared, float32(secret)), resting(secret, 0))
			expectSame(t, m.events(), []world.Message{reliable(numbered(int(secret), 10))})
			for _, a := range m.states() {
				if i := slices.IndexFunc(a.records, func(r wire.Record) bool {
					return r.ID != secret && (r.ID != shared || r.Body().Position[0] != float32(secret))
				}); i >= 0 {
					t.Fatalf("the player of object %d got object %d at %v", secret, a.records[i].ID, a.records[i].Body().Position)
				}
			}
		}
	})
}

func TestAnUndecodableSnapshotIsForwardedCountedAndLoggedOnce(t *testing.T) {
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		const broken = 3
		r := start(t, tesseraBy(via))
		m := r.enter(clean)
		for n := range uint32(broken) {
			whole := snapshot(headerAt(n), resting(1, 9), resting(2, 9))
			cut := unreliable(whole[:len(whole)-1])
			m.host.send(cut)
			m.client.expectAmong(cut)
		}
		m.play(crowd(5))
		m.awaitRounds(3)
		m.settle()
		if counted, logged := r.count(world.Undecodable), r.log.Lines("cannot be decoded", "offset"); counted != broken || len(logged) != 1 {
			t.Errorf("counted %d, and logged %q", counted, logged)
		}
	})
}
