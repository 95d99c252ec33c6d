package bench

import (
	"fmt"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/libenet"
	"snaprelay/internal/netem"
	"snaprelay/internal/server"
)

// openSockets builds the path from real libenet endpoints on loopback, with the link as a UDP proxy.
func (p *path) openSockets(c Case, cfg *conf.Config) (err error) {
	hostEnd := enet.Options{HoldThrottle: c.Contender == Engine}
	var playerEnd enet.Options
	if cfg != nil {
		hostEnd, playerEnd = matching(cfg.Upstream), matching(cfg.Listen[0].Endpoint)
	}
	if p.host, err = listenAsHost(hostEnd, c.TickedHost); err != nil {
		return fmt.Errorf("starting the host: %w", err)
	}
	p.own(p.host)

	front := p.host.Addr()
	if cfg != nil {
		cfg.Upstream.Address = front.String()
		if p.relay, err = server.Start(cfg, c.Log); err != nil {
			return fmt.Errorf("starting the relay: %w", err)
		}
		p.own(p.relay)
		front = p.relay.Addrs()[0]
	}

	link, err := netem.NewProxy(front, c.Link.Up, c.Link.Down, c.Seed)
	if err != nil {
		return fmt.Errorf("starting the link: %w", err)
	}
	p.closers = append(p.closers, link.Close)
	playerEnd.MaxMessageBytes = libenet.MaxPacketSize
	p.dial, p.offered = enet.Dialer(link.Addr().String(), playerEnd), link.Offered
	return nil
}

// matching returns the settings of a game that one of the relay's endpoints can talk to.
func matching(e conf.Endpoint) enet.Options {
	return enet.Options{Compression: e.Compression, Checksum: e.Checksum}
}

func listenAsHost(o enet.Options, ticked bool) (adapters.Listener, error) {
	if ticked {
		return listenTicked(o)
	}
	return enet.Listen(loopback, o)
}
