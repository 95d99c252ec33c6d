package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/conf"
	"snaprelay/internal/server"
)

const loopback = "127.0.0.1:0"

// path is everything between the host and the player.
type path struct {
	host    adapters.Listener
	dial    adapters.Dialer // the player's
	offered func() (up, down uint64)
	relay   *server.Server // nil without one
	closers []func()
}

// openPath wires a case's contender into its link.
func openPath(c Case) (*path, error) {
	if !slices.Contains(contenders, c.Contender) {
		return nil, fmt.Errorf("unknown contender %q", c.Contender)
	}
	cfg, err := c.relayConfig()
	if err != nil {
		return nil, err
	}
	p, open := &path{}, (*path).openSockets
	if c.Virtual {
		open = (*path).openVirtual
	}
	if err := open(p, c, cfg); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// relayConfig returns a private copy of the relay's config, or nil for a contender without a relay.
func (c Case) relayConfig() (*conf.Config, error) {
	if c.Contender != Relay {
		return nil, nil
	}
	given := c.Config
	if given == nil {
		var err error
		if given, err = loadConfig(""); err != nil {
			return nil, err
		}
	}
	cfg, listener := *given, given.Listen[0]
	listener.Address = loopback
	listener.Shaping.Rate = c.relayRate(given)
	cfg.Listen = []conf.Listener{listener}
	return &cfg, nil
}

func (c Case) relayRate(cfg *conf.Config) int {
	return cmp.Or(c.Rate, cfg.Listen[0].Shaping.Rate, c.Link.Rate)
}

// loadConfig reads a config that need not name the game or any address. An empty name gives the defaults.
func loadConfig(file string) (*conf.Config, error) {
	return conf.Load(file, conf.Overrides{Game: "tessera", Upstream: "127.0.0.1:7777", Listen: "127.0.0.1:7778"})
}

func (p *path) openVirtual(c Case, cfg *conf.Config) error {
	if c.TickedHost {
		return errors.New("a host that services ENet once a tick needs real sockets")
	}
	front := memory.Listen(memory.Options{ToListener: c.Link.Up, ToDialer: c.Link.Down, Seed: c.Seed})
	p.own(front)
	p.host, p.dial, p.offered = front, front.Dial, front.Offered
	if cfg != nil {
		back := memory.Listen(memory.Options{})
		p.own(back)
		p.host, p.relay = back, server.StartOn(cfg, c.Log, back.Dial, front)
		p.own(p.relay)
	}
	return nil
}

// own has close end a part. By then the measurements are taken, so its error changes nothing.
func (p *path) own(part interface{ Close() error }) {
	p.closers = append(p.closers, func() { _ = part.Close() })
}

func (p *path) close() {
	for _, closeOne := range slices.Backward(p.closers) {
		closeOne()
	}
}
