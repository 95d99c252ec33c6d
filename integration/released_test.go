package integration

import (
	"fmt"
	"testing"

	"snaprelay/adapters/enet"
	"snaprelay/conf"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/integration/internal/program"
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
	if testing.Short() {
		t.Skip("it builds the released program")
	}
	t.Parallel()
	released, current := program.Released(t), program.Go(t, "cmd/relay")
	for pair, binary := range map[string]struct{ relay, connect string }{
		"released connect": {current, released},
		"released relay":   {released, current},
	} {
		for transport, scheme := range map[string]string{conf.ENet: "enet", conf.Steam: "steam", conf.WebRTC: "http"} {
			for _, output := range []string{conf.Native, conf.Frames} {
				t.Run(fmt.Sprintf("%s, %s, %s", pair, transport, output), func(t *testing.T) {
					t.Parallel()
					host := listen(t, enet.Options{})
					const config = "game: tessera\nupstream: {address: '%s'}\nlisten: {address: '%s', transport: %s, output: %s}"
					_, address := program.Relay(t, binary.relay, fmt.Sprintf(config, host.Addr(), anyPort, transport, output))
					local := program.Start(t, binary.connect, "connect", "--listen", anyPort, "--relay", scheme+"://"+address.String()).Address()
					for name, check := range acrossReleases {
						t.Run(name, func(t *testing.T) { check(t, joinAt(t, local, host)) })
					}
				})
			}
		}
	}
}
