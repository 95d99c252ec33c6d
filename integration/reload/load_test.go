package reload

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/reload"
	"snaprelay/internal/serve/server"
	"snaprelay/policy"
)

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

// The same, with the relay as a process of its own. Building one would double this package's time.
func TestAHundredHangupsDropNoPlayerAndNoEvent(t *testing.T) {
	binary := os.Getenv("SNAPRELAY_BINARY")
	if binary == "" {
		t.Skip("set SNAPRELAY_BINARY to the absolute path of a built relay")
	}
	playThroughReloads(t, func(t *testing.T, path string) func() bool {
		relay := exec.CommandContext(t.Context(), binary, "run", "--config", path)
		log := bufio.NewScanner(must(relay.StderrPipe()))
		if err := relay.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = relay.Wait() }) // the context has killed it
		readUntil := func(phrases ...string) int {
			for log.Scan() {
				for i, phrase := range phrases {
					if strings.Contains(log.Text(), phrase) {
						return i
					}
				}
			}
			t.Fatal("the relay has ended")
			return -1
		}
		readUntil(`"listening"`)
		return func() bool {
			if err := relay.Process.Signal(syscall.SIGHUP); err != nil {
				t.Fatal(err)
			}
			return readUntil("reloaded the config", "refused the config") == 0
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
	native, frames := freeAddress(), freeAddress()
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
