// Package compare plays one endless game to two players behind equal links, one
// directly and one through a relay, and shows a browser what each of them sees.
package compare

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/server"
)

const (
	loopback      = "127.0.0.1:0"
	frameInterval = time.Second / 30

	relayConfig = `
game: {name: tessera}
upstream: {address: %q}
listen: [{address: %q, output: %s}]
shaping: {rate: %s}
policy: {preset: %s}
`
)

// It has players to spare, because the host holds the seat of one that vanished until ENet times out.
var scene = sim.Scene{Props: 200, Players: 8, Seed: 1}

// Match is the host, the relay and both players, on loopback.
type Match struct {
	listener        adapters.Listener
	host            sim.LiveHost
	relay           *server.Server
	direct, relayed *player
	feed            feed
	stop            func()

	mu       sync.Mutex
	controls controls
}

// Start plays until Close. The log is the relay's.
func Start(log zerolog.Logger) (*Match, error) { return start(log, usualPatience) }

func start(log zerolog.Logger, patience time.Duration) (*Match, error) {
	listener, err := enet.Listen(loopback, enet.Options{})
	if err != nil {
		return nil, fmt.Errorf("starting the host: %w", err)
	}
	m := &Match{listener: listener, controls: defaultControls()}
	cfg, err := m.controls.config(listener.Addr())
	if err == nil {
		m.relay, err = server.Start(cfg, log)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the relay: %w", err), listener.Close())
	}
	m.host = sim.StartLiveHost(listener, scene, 2)
	m.direct = &player{target: listener.Addr(), link: m.controls.link}
	m.relayed = &player{target: m.relay.Addrs()[0], link: m.controls.link}

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	m.stop = func() { cancel(); running.Wait() }
	running.Go(func() { m.direct.run(ctx, log) })
	running.Go(func() { m.relayed.run(ctx, log) })
	running.Go(func() { m.film(ctx, patience) })
	return m, nil
}

// Close waits until nothing is running.
func (m *Match) Close() error {
	m.stop()
	err := m.relay.Close()
	m.host.Close()
	return errors.Join(err, m.listener.Close())
}

func (c controls) config(host netip.AddrPort) (*conf.Config, error) {
	rate := "none"
	if c.rate() > 0 {
		rate = fmt.Sprintf("%dB/s", c.rate())
	}
	return conf.Parse("demo", fmt.Appendf(nil, relayConfig, host, loopback, c.Output, rate, c.Preset))
}

// change applies a JSON object of controls, and returns those in force. After an error nothing has changed.
func (m *Match) change(changes []byte) (controls, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	wanted, err := m.controls.with(changes)
	if err != nil {
		return m.controls, err
	}
	cfg, err := wanted.config(m.listener.Addr())
	if err != nil {
		return m.controls, err
	}
	reloaded, err := m.relay.Reload(cfg)
	if err != nil {
		return m.controls, err
	}
	m.controls = wanted
	m.direct.setLink(wanted.link)
	m.relayed.setLink(wanted.link)
	if len(reloaded.NewPlayersOnly) > 0 {
		m.relayed.rejoin(wanted.Output)
	}
	return wanted, nil
}

// film publishes a frame at every interval, whether or not anyone watches.
func (m *Match) film(ctx context.Context, patience time.Duration) {
	direct, relayed := observer{patience: patience}, observer{patience: patience}
	var demand hostWatch
	ticker := time.NewTicker(frameInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		m.mu.Lock()
		controls := m.controls
		m.mu.Unlock()

		// Every pane shows the moment that a player on this link should be seeing.
		now := moment{host: m.host, at: time.Now(), delay: controls.delay()}
		now.view, now.bodies = m.host.Moment(now.at.Add(-sim.DisplayDelay - now.delay))
		m.feed.publish(frame{
			Controls: controls, Rate: controls.rate(), Truth: now.truth(demand.rate(m.relay, now.at)),
			Direct: direct.observe(m.direct.latest(), now), Relayed: relayed.observe(m.relayed.latest(), now),
		})
	}
}
