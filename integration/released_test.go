package integration

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
	"time"

	"snaprelay/adapters/enet"
	"snaprelay/conf"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

// acrossReleases is what must work between this relay and the released relay connect, and the reverse.
var acrossReleases = map[string]func(*testing.T, player){
	"messages of every size": func(_ *testing.T, p player) {
		messages := series(1, 20, 1500, 40_000)
		p.host.send(messages...)
		p.client.send(messages...)
		p.client.expect(messages...)
		p.host.expect(messages...)
	},
	"state": func(t *testing.T, p player) {
		m := seated(t, p)
		m.announce(welcome, wire.Spawn{ID: avatar, Owner: welcome.Client, Prefab: "Player", Pose: poseAt(0)})
		m.view.Place(1)
		m.play(always(resting(1, 3)))
		m.awaitShown(resting(1, 3))
	},
	"terms that change": func(t *testing.T, p player) {
		p.client.declare(limited)
		p.host.declare(limited)
		expectServed(p)
		expectServed(p)
	},
	"a goodbye": func(_ *testing.T, p player) {
		p.host.leave(patience, 77)
		p.client.expectGoodbye(77)
	},
}

func TestTheReleasedEndsWorkWithThese(t *testing.T) {
	skipIfShort(t, "it builds the released program")
	t.Parallel()
	released, current := program.Released(t), program.Go(t, "cmd/relay")
	for pair, ends := range map[string]struct{ relay, connect string }{
		"released connect": {current, released},
		"released relay":   {released, current},
	} {
		for transport, scheme := range map[string]string{conf.ENet: "enet", conf.Steam: "steam", conf.WebRTC: "http"} {
			for _, c := range []struct{ game, output string }{{"tessera", conf.Native}, {"tessera", conf.Frames}, {"none", conf.Frames}} {
				t.Run(fmt.Sprintf("%s, %s, %s, %s", pair, transport, c.game, c.output), func(t *testing.T) {
					t.Parallel()
					host := listen(t, enet.Options{})
					// The address to advertise must be known before the relay starts.
					address := arena.FreePort(t)
					path, public := newLink(t, address, clean, 1), ""
					entrance := path.Addr()
					if transport == conf.WebRTC {
						entrance, public = address, fmt.Sprintf(", public_address: '%s'", path.Addr())
					}
					const config = "game: %s\nupstream: {address: '%s'}\nlisten: {address: '%s', transport: %s, output: %s%s}"
					program.Relay(t, ends.relay, fmt.Sprintf(config, c.game, host.Addr(), address, transport, c.output, public))
					local := program.Start(t, ends.connect, "connect", "--listen", anyPort, "--relay", scheme+"://"+entrance.String()).Address()
					for name, check := range acrossReleases {
						t.Run(name, func(t *testing.T) { check(t, joinAt(t, local, host)) })
					}
					for _, name := range []string{"messages of every size", "state"} {
						t.Run(name+" under loss", func(t *testing.T) {
							p := joinAt(t, local, host)
							before := path.downBytes()
							path.become(netem.Link{Delay: 10 * time.Millisecond, Loss: 0.1})
							defer path.become(clean)
							if acrossReleases[name](t, p); path.downBytes() == before {
								t.Error("nothing crossed the emulated link")
							}
						})
					}
				})
			}
		}
	}
}

// A released end knows nothing of motion. It gets frames where it can read the rules, and otherwise the native output.
func TestADescribedGameCrossesReleases(t *testing.T) {
	skipIfShort(t, "it builds the released program")
	t.Parallel()
	released, current := program.Released(t), program.Go(t, "cmd/relay")
	const id, position = "{name: id, type: u32, role: id}, ", "{name: at, type: f32, count: 3, role: position}"
	for name, c := range map[string]struct{ relay, connect, record string }{
		"released connect":              {current, released, id + position},
		"released connect, newer rules": {current, released, "{name: health, type: f16, count: 2}, " + position},
		"released relay":                {released, current, id + position},
		"neither released":              {current, current, id + position},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			host, address := listen(t, enet.Options{}), arena.FreePort(t)
			const config = "game: {name: layout, layout: {snapshot: {channel: 1, record: [%s]}}}\nupstream: {address: '%s'}\nlisten: {address: '%s', output: frames}"
			program.Relay(t, c.relay, fmt.Sprintf(config, c.record, host.Addr(), address))
			p := joinAt(t, program.Start(t, c.connect, "connect", "--listen", anyPort, "--relay", "enet://"+address.String()).Address(), host)
			snapshot, err := binary.Append([]byte{7, 0, 0, 0}, binary.LittleEndian, world.Vec3{1, 2.5, -3})
			must(t, err)
			await(t, "the snapshot arrives", func() bool {
				p.host.send(world.Message{Data: snapshot, Channel: 1, Delivery: world.Sequenced})
				return slices.ContainsFunc(p.client.received(), func(m world.Message) bool { return bytes.Equal(m.Data, snapshot) })
			})
		})
	}
}
