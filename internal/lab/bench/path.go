package bench

import (
	"errors"
	"slices"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/conf"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
)

const loopback = "127.0.0.1:0"

// path is everything between the host and the player.
type path struct {
	host    adapters.Listener
	dial    adapters.Dialer // the player's
	offered func() (up, down uint64)
	setLink func(up, down netem.Link)
	relay   *server.Server // nil without one
	queue   queueWatch     // on the relay's listener
	closers []func()
}

// openPath wires a case's contender into its link.
func openPath(c Case) (*path, error) {
	p, open := &path{}, (*path).openSockets
	if c.Virtual {
		open = (*path).openVirtual
	}
	if err := open(p, c, c.Contender.configOn(c.Link)); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *path) openVirtual(c Case, cfg *conf.Config) error {
	if c.TickedHost {
		return errors.New("a host that services ENet once a tick needs real sockets")
	}
	options := memory.Options{ToListener: c.Link.Up, ToDialer: c.Link.Down, Seed: c.Seed}
	if cfg != nil {
		if cfg.Listen[0].Carrier() == conf.WebRTC || cfg.Upstream.Carrier() == conf.WebRTC {
			return errors.New("WebRTC needs real sockets")
		}
		options.Probe = transports.ForPlayers(cfg, cfg.Listen[0], c.Log).Probe
	}
	front := memory.Listen(options)
	p.own(front)
	p.host, p.dial, p.offered, p.setLink = front, front.Dial, front.Offered, front.SetLinks
	if cfg == nil {
		return nil
	}
	back, listener := memory.Listen(memory.Options{}), cfg.Listen[0].Endpoint
	p.own(back)
	p.host = back
	if err := p.startRelay(c, cfg, transports.DialOver(back.Dial, cfg.Upstream), transports.ListenOver(front, listener)); err != nil {
		return err
	}
	if c.Contender.connects() {
		local := memory.Listen(memory.Options{})
		p.startConnect(c, local, transports.DialOver(front.Dial, listener))
		p.dial = local.Dial
	}
	return nil
}

func (p *path) startRelay(c Case, cfg *conf.Config, upstream adapters.Dialer, listener adapters.Listener) (err error) {
	p.queue.Listener = listener
	if p.relay, err = server.StartOn(cfg, c.Log, upstream, &p.queue); err == nil {
		p.own(p.relay)
	}
	return err
}

func (p *path) startConnect(c Case, local adapters.Listener, relay adapters.Dialer) {
	p.own(connect.Start(connect.Options{Listener: local, Relay: relay, Name: c.Contender.Name, Log: c.Log}))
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
