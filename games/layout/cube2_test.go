package layout_test

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/policy"
	"snaprelay/world"
)

// The first two were captured from a stock server.
var (
	standing = unhex("04 00   04 00 c032 4024 0110 3e7f 5a 00 907e")
	falling  = unhex("04 8001 09 10 c032 d024 eb10 3e7f 5a 00 907e 24")
	// Wide x of -1 and wide z of 4096, a wide speed, and a wide fall with a direction.
	farAndFast = unhex("04 02 01 7d f0ffff 4024 000001 3e7f 5a 2c01 907e 9001 0100")
)

func TestCube2PositionsAreReadAndRebuilt(t *testing.T) {
	p, packet := join(t, example(t, "cube2")), slices.Concat(standing, falling, farAndFast)
	p.state(0, packet)
	yaw := world.Identity.Turn(world.Vec3{0, 0, 174 * math.Pi / 180})
	for key, want := range map[world.Key]struct {
		position world.Vec3
		record   []byte
	}{0: {world.Vec3{812, 580, 256.0625}, standing}, 128: {world.Vec3{812, 589, 270.6875}, falling}, 2: {world.Vec3{-1, 580, 4096}, farAndFast}} {
		o := p.table.Find(key)
		if o.State.Position != want.position || o.State.Rotation.Angle(yaw) > 1e-5 {
			t.Errorf("client %d is at %v, want %v with a yaw of 174 degrees", key, o.State.Pose, want.position)
		}
		if got := p.rebuild(o, o.State.Pose); !bytes.Equal(got, want.record) {
			t.Errorf("client %d was rebuilt as % x, want % x", key, got, want.record)
		}
	}
	if sent := p.everything(); len(sent) != 1 || !bytes.Equal(sent[0].Data, packet) || sent[0].Delivery != world.Sequenced {
		t.Errorf("sent %+v, want the packet again, sequenced", sent)
	}
}

func TestCube2EventsPassUntouched(t *testing.T) {
	p := join(t, example(t, "cube2"))
	p.notice(unhex("1c 00 05 06")) // teleport
	p.notice(unhex("1d 00 07"))    // jump pad
	if verdict, err := p.Decode(p.now, &world.Message{Data: standing, Channel: 1}); verdict != games.Forward || err != nil || p.table.Len() > 0 {
		t.Errorf("channel 1 was taken for positions: %v", err)
	}
}

func TestAnEstimateBeyondAFieldsWidthIsClampedAndAYawWraps(t *testing.T) {
	p := join(t, example(t, "cube2"))
	p.state(0, standing)
	o := p.table.Find(0)
	estimate := world.Pose{Position: world.Vec3{-0.5, 4096.5, 1}, Rotation: world.Identity.Turn(world.Vec3{0, 0, -0.001})}
	if got, want := p.rebuild(o, estimate), unhex("04 00 04 00 0000 ffff 1000 907e 5a 00 907e"); !bytes.Equal(got, want) {
		t.Errorf("rebuilt % x, want % x", got, want)
	}
	// Once the host itself crosses the edge, the wider form is owed with the position.
	before, wide := o.OpaqueVersion, unhex("04 00 04 01 f8ffff 4024 0110 3e7f 5a 00 907e")
	if p.state(0, wide); o.OpaqueVersion == before || !bytes.Equal(p.rebuild(o, o.State.Pose), wide) {
		t.Errorf("rebuilt % x, want % x", p.rebuild(o, o.State.Pose), wide)
	}
}

func TestCube2PlayersAreRefreshedUntilTheyLeave(t *testing.T) {
	p := join(t, example(t, "cube2"))
	d, start := p.game.Describe(), p.now
	scale := policy.Scale{UnitsPerMetre: d.UnitsPerMetre, TickRate: d.TickRate, LongestSilence: d.LongestSilence, RepeatsRest: d.RepeatsRest}
	scheduler := policy.NewScheduler(p.now, policy.Defaults(), scale, p.table, p)
	const rounds, leaves = 600, 300
	heard, sent := map[uint64]time.Time{0: start, 128: start}, 0
	for round := range rounds {
		packet := standing
		if round < leaves {
			packet = slices.Concat(standing, falling)
		}
		p.state(0, packet)
		p.Open(world.Room{Bytes: 1100, Whole: true})
		for _, u := range scheduler.Plan(p.now) {
			if p.Add(u) == world.Added {
				scheduler.Sent(p.now, u)
			}
		}
		for _, m := range p.Seal(nil) {
			reading, err := p.game.Check(m)
			must(t, err)
			for _, record := range reading.Records {
				heard[record.ID], sent = p.now, sent+1
			}
		}
		if p.now.Sub(heard[0]) >= time.Second || round < leaves && p.now.Sub(heard[128]) >= time.Second {
			t.Fatalf("in round %d a player is shown as lagged", round)
		}
		p.now = p.now.Add(33 * time.Millisecond)
	}
	if after := heard[128].Sub(start) - leaves*33*time.Millisecond; after > 1100*time.Millisecond || p.table.Len() != 1 {
		t.Errorf("the bot was still sent %v after it left", after)
	}
	if sent > (rounds+leaves)/4 {
		t.Errorf("%d of %d unchanged records were sent", sent, rounds+leaves)
	}
}
