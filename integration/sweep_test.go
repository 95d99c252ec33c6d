package integration

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"snaprelay/adapters/enet"
	"snaprelay/internal/lab/adaptertest"
	"snaprelay/world"
)

// crossing repeats a message until it arrives, since a busy machine may lose an unreliable one.
func crossing(t *testing.T, from, to *peer, m world.Message) world.Message {
	t.Helper()
	seen := len(to.received())
	for began, sent := time.Now(), (time.Time{}); time.Since(began) < patience; time.Sleep(time.Millisecond) {
		if time.Since(sent) > time.Second {
			from.send(m)
			sent = time.Now()
		}
		fresh := to.received()[seen:]
		if i := slices.IndexFunc(fresh, func(got world.Message) bool { return bytes.Equal(got.Data, m.Data) }); i >= 0 {
			return fresh[i]
		}
	}
	t.Fatalf("%s never arrived", describe(m))
	return m
}

func TestEverySizeAndModeArrivesAsOverADirectConnection(t *testing.T) {
	skipIfShort(t, "it sends some hundred messages one by one")
	t.Parallel()
	test := func(t *testing.T, via route) {
		game := enet.Options{HoldThrottle: true}
		host := listen(t, game)
		conn, err := dial(host.Addr(), game, twoChannels)
		must(t, err)
		directClient, directHost := newPeer(t, conn), newPeer(t, accept(t, host))
		p := start(t, setup{route: via, host: game, client: game}).join(clean)
		expectServed(p)
		for _, size := range adaptertest.SweptSizes(conn.Overhead().Payload) {
			for n, m := range []world.Message{
				{}, {Delivery: world.Sequenced}, {Delivery: world.Unsequenced},
				{Delivery: world.Sequenced, StaysUnreliable: true}, {Delivery: world.Unsequenced, StaysUnreliable: true},
			} {
				m.Channel, m.Data = 1, make([]byte, size)
				if n%2 == size%2 { // so that some compress and some do not
					_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(m.Data)
				}
				copy(m.Data, fmt.Sprint(n))
				want := crossing(t, directHost, directClient, m)
				for way, got := range map[string]world.Message{"down": crossing(t, p.host, p.client, m), "up": crossing(t, p.client, p.host, m)} {
					if !same(got, want) {
						t.Errorf("%s went %s as %s, and directly as %s", describe(m), way, describe(got), describe(want))
					}
				}
			}
		}
	}
	onRoutes(t, true, test)
	onFrameRoutes(t, test)
}
