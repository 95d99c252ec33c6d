package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/transports"
)

var (
	lossy    = netem.Link{Delay: 10 * time.Millisecond, Loss: 0.03}
	trickle  = netem.Link{Rate: 5000, Queue: time.Second}
	blackout = netem.Link{Loss: 1}
)

// player is a stand-in client on a lossy link of its own.
type player struct {
	via     route
	account *account
	link    *netem.Proxy
	client  *sim.Client
	stop    context.CancelFunc
	done    chan struct{}
	ended   error // after done: nil if the player left by choice
}

// join returns once the host's first event has arrived.
func (s *soak) join(via route, a *account) (p *player, err error) {
	p = &player{via: via, account: a, client: sim.NewClient(), done: make(chan struct{})}
	if p.link, err = netem.NewProxy(via.address, lossy, lossy, rand.Uint64()); err != nil {
		return nil, err
	}
	conn, err := p.dial(adapters.Hello{Data: s.host.open(a), Channels: sim.Channels})
	if err != nil {
		p.link.Close()
		return nil, fmt.Errorf("%v: %w", via, err)
	}
	var playing context.Context
	playing, p.stop = context.WithCancel(context.Background())
	go func() {
		defer close(p.done)
		p.ended = p.client.Play(playing, conn)
	}()
	if !a.flooded && !p.awaitEvents(1) {
		p.leave()
		return nil, fmt.Errorf("%v: no event arrived (%w)", via, p.ended)
	}
	return p, nil
}

func (p *player) dial(hello adapters.Hello) (adapters.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	e := conf.DefaultEndpoint()
	if e.Address = p.via.address.String(); p.via.transport == conf.WebRTC {
		e.Transport = conf.WebRTC
	}
	dial := transports.Dialer(e, transports.Options{Via: p.link.Addr()})
	if p.via.output == conf.Native {
		return dial(ctx, hello)
	}
	conn, welcome, err := tunnel.Dial(ctx, dial, hello, conf.MaxMessageBytes)
	if err != nil {
		return nil, err
	}
	return rebuild.Wrap(conn, welcome, func(error) {})
}

func (p *player) gone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *player) awaitEvents(n int) bool {
	arrived := func() bool { return len(p.client.Log().Events) >= n }
	eventually(func() bool { return p.gone() || arrived() })
	return arrived()
}

func (p *player) leave() {
	p.stop()
	<-p.done
	p.link.Close()
}

// audit lets a player hear every event that the host has sent so far, and checks them all.
func (s *soak) audit(p *player, restarts int64) {
	sent := int(p.account.events.Load())
	complete := p.awaitEvents(sent)
	log := p.client.Log()
	s.events.Add(int64(len(log.Events)))
	for i, number := range log.Events {
		if int(number) != i+1 {
			s.faults.Add(1)
			s.t.Errorf("%v: event %d arrived in place %d", p.via, number, i+1)
			return
		}
	}
	if (!complete || p.gone() || log.Malformed > 0) && s.hostStayedUp(restarts) {
		p.leave()
		s.faults.Add(1)
		s.t.Errorf("%v: %d of %d events arrived, and %d malformed messages (%v)", p.via, len(log.Events), sent, log.Malformed, p.ended)
	}
}
