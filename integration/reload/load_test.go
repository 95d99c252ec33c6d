package reload

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/reload"
	"snaprelay/internal/serve/server"
	"snaprelay/policy"
)

func TestMain(m *testing.M) { program.Main(m, 4) }

// starter runs a relay on a config file. It returns a function that reloads it, and reports whether the file was taken.
type starter func(t *testing.T, path string) (reload func() bool)

func TestAHundredReloadsDropNoPlayerAndNoEvent(t *testing.T) {
	t.Parallel()
	playThroughReloads(t, func(t *testing.T, path string) func() bool {
		log, source := zerolog.New(zerolog.NewTestWriter(t)), reload.NewSource(path, conf.Overrides{})
		relay := must(server.Start(must(source.Load()), log))
		t.Cleanup(func() { relay.Close() })
		reloader := reload.New(source, relay, log)
		return func() bool {
			_, err := reloader.Reload()
			return err == nil
		}
	})
}

// The same, with the relay as a process of its own.
func TestAHundredHangupsDropNoPlayerAndNoEvent(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the relay")
	}
	t.Parallel()
	binary := program.Go(t, "cmd/relay")
	playThroughReloads(t, func(t *testing.T, path string) func() bool {
		relay := program.Start(t, binary, "run", "--config", path)
		relay.Address()
		return func() bool {
			taken := func() int { return len(relay.Lines("reloaded the config")) }
			refused := func() int { return len(relay.Lines("refused the config")) }
			wasTaken, wasRefused := taken(), refused()
			relay.Signal(syscall.SIGHUP)
			await(t, "the relay answers the signal", func() bool { return taken() > wasTaken || refused() > wasRefused })
			return taken() > wasTaken
		}
	})
}

// variation returns the nth config. Every fourth is invalid.
func variation(n int, native, frames string) (config string, valid bool) {
	listeners := []string{fmt.Sprintf("{address: '%s'}", native), fmt.Sprintf("{address: '%s', output: frames}", frames)}
	switch n % 7 {
	case 1, 2:
		listeners = append(listeners, "{address: '127.0.0.1:0', transport: steam}")
	case 3:
		listeners = listeners[:1]
	case 5:
		listeners = listeners[1:]
	}
	config = fmt.Sprintf("listen: [%s]\nshaping: {rate: %dkB/s, packet_bytes: %d}\npolicy: {preset: %s, rules: [{match: {ids: 1-40}, divisor: %d}]}\n",
		strings.Join(listeners, ", "), 10+n%9*10, 400+n%3*400, policy.Presets()[n%len(policy.Presets())], 1+n%2)
	if n%4 != 3 {
		return config, true
	}
	return []string{config[:len(config)-9], config + "limits: {players: none}", strings.Replace(config, "kB/s", "", 1)}[n%3], false
}

func playThroughReloads(t *testing.T, start starter) {
	const reloads, pause, clients = 100, 40 * time.Millisecond, 4
	g, port := newGame(t)
	// Events go on for as long as the test does, however slow the machine.
	trace := sim.Scene{Props: 80, Players: clients, Duration: reloads * pause, Seed: 1}.Trace()
	host := sim.StartHost(port, sim.HostOptions{Trace: trace, Clients: clients, Rest: time.Hour})
	t.Cleanup(host.Close)
	native, frames := arena.FreePort(t).String(), arena.FreePort(t).String()
	first, _ := variation(0, native, frames)
	g.save(first)
	reload := start(t, g.path)
	var players []player
	for range clients / 2 {
		players = append(players, g.join(native, false), g.join(frames, true))
	}
	for _, p := range players {
		p.expectServed(t)
	}

	for n := 1; n <= reloads; n++ {
		config, valid := variation(n, native, frames)
		if g.save(config); reload() != valid {
			t.Fatalf("reload %d: want it taken to be %v:\n%s", n, valid, config)
		}
		time.Sleep(pause)
	}

	for _, p := range players {
		truth := host.Truth(p.ID())
		defer func() { t.Logf("client %d: %+v", p.ID(), p.Judge(truth)) }()
		await(t, "a player has every event and the whole world", func() bool { return p.gone() || p.Judge(truth).Err() == nil })
		if p.expectServed(t); truth.Events < 30 {
			t.Errorf("only %d events were sent", truth.Events)
		}
	}
}
