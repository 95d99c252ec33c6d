package reload

import (
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/integration/internal/arena"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/server"
)

func isFree(address string) bool {
	socket, err := net.ListenPacket("udp4", address)
	if err == nil {
		socket.Close()
	}
	return err == nil
}

func TestAListenerIsAddedDrainedAndAddedAgain(t *testing.T) {
	t.Parallel()
	g, port := newGame(t)
	host := sim.StartHost(port, sim.HostOptions{Trace: sim.Scene{Props: 5, Players: 4, Duration: time.Second}.Trace(), Clients: 1, Endless: true})
	t.Cleanup(host.Close)
	first, second := arena.FreePort(t).String(), arena.FreePort(t).String()
	one, both := fmt.Sprintf("listen: [{address: '%s'}]", first), fmt.Sprintf("listen: [{address: '%s'}, {address: '%s'}]", second, first)
	load := func(config string) *conf.Config {
		g.save(config)
		return must(conf.Load(g.path, conf.Overrides{}))
	}
	relay := must(server.Start(load(one), zerolog.New(zerolog.NewTestWriter(t))))
	t.Cleanup(func() { relay.Close() })
	bystander := g.join(first, false)
	bystander.expectServed(t)

	t.Log("an added listener takes players")
	must(relay.Reload(load(both)))
	early := g.join(second, false)
	early.expectServed(t)

	t.Log("a removed one serves those it has, and turns others away")
	must(relay.Reload(load(one)))
	_, err := enet.Dialer(second, enet.Options{})(t.Context(), adapters.Hello{Channels: 1})
	if !errors.As(err, new(*adapters.Ended)) || relay.Stats().Refused[server.Closing] != 1 {
		t.Errorf("the newcomer's handshake gave %v, and the refusals are %v", err, relay.Stats().Refused)
	}
	early.expectServed(t)

	t.Log("added again while it drains, it keeps them and takes more")
	must(relay.Reload(load(both)))
	late := g.join(second, false)
	late.expectServed(t)
	early.expectServed(t)

	t.Log("its port is given up when the last of them leaves")
	must(relay.Reload(load(one)))
	early.leave()
	await(t, "one has left", func() bool { return len(relay.Players()) == 2 })
	late.expectServed(t)
	late.leave()
	await(t, "the port is free", func() bool { return isFree(second) })

	t.Log("and it can be opened afresh, as something else")
	must(relay.Reload(load(fmt.Sprintf("listen: [{address: '%s'}, {address: '%s', output: frames}]", first, second))))
	g.join(second, true).expectServed(t)
	bystander.expectServed(t)
}
