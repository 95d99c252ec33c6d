package bench

import (
	"errors"
	"fmt"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/serve/transports"
)

// openSockets builds the path from real endpoints on loopback, with the link as a UDP proxy.
func (p *path) openSockets(c Case, cfg *conf.Config) (err error) {
	hostEnd, playerEnd := stockENet(loopback), stockENet(loopback)
	if cfg != nil {
		hostEnd, playerEnd = cfg.Upstream, cfg.Listen[0].Endpoint
	}
	if p.host, err = listenAsHost(c, matching(hostEnd)); err != nil {
		return fmt.Errorf("starting the host: %w", err)
	}
	p.own(p.host)

	front := p.host
	if cfg != nil {
		if front, err = transports.Listen(playerEnd, transports.ForPlayers(cfg, cfg.Listen[0], c.Log)); err != nil {
			return fmt.Errorf("starting the relay: %w", err)
		}
		cfg.Upstream.Address = p.host.Addr().String()
		if err := p.startRelay(c, cfg, transports.Dialer(cfg.Upstream, transports.ForUpstream(c.Log)), front); err != nil {
			return err
		}
	}

	link, err := netem.NewProxy(front.Addr(), c.Link.Up, c.Link.Down, c.Seed)
	if err != nil {
		return fmt.Errorf("starting the link: %w", err)
	}
	p.closers = append(p.closers, link.Close)
	p.offered, p.setLink, playerEnd.Address = link.Offered, link.Set, front.Addr().String()

	game := transports.Options{MaxMessageBytes: conf.MaxMessageBytes}
	if !c.Contender.connects() {
		game.Via = link.Addr()
		p.dial = transports.Dialer(matching(playerEnd), game)
		return nil
	}
	local, err := transports.Listen(stockENet(loopback), transports.ForGame(c.Log))
	if err != nil {
		return fmt.Errorf("starting relay connect: %w", err)
	}
	toRelay := transports.ForUpstream(c.Log)
	toRelay.Via = link.Addr()
	p.startConnect(c, local, transports.Dialer(playerEnd, toRelay))
	p.dial = transports.Dialer(stockENet(local.Addr().String()), game)
	return nil
}

func stockENet(address string) conf.Endpoint {
	e := conf.DefaultEndpoint()
	e.Address = address
	return e
}

// matching returns the settings of a game that one of the relay's endpoints can talk to.
func matching(e conf.Endpoint) conf.Endpoint {
	e.Transport, e.MTU = e.Carrier(), 0
	return e
}

func listenAsHost(c Case, e conf.Endpoint) (adapters.Listener, error) {
	switch {
	case !c.TickedHost:
		return transports.Listen(e, transports.Options{HoldThrottle: c.Contender.Optimized})
	case e.Transport != conf.ENet:
		return nil, errors.New("only an ENet host can be serviced once a tick")
	}
	return listenTicked(enet.Options{Compression: e.Compression, Checksum: e.Checksum, HoldThrottle: c.Contender.Optimized})
}
