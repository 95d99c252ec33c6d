package pipeline

import (
	"errors"
	"fmt"
	"time"

	"snaprelay/frame"
	"snaprelay/shaping"
	"snaprelay/world"
)

func (p *Player) start(now time.Time) (err error) {
	o := p.options
	var source shaping.Source
	if o.Game != nil {
		if p.state, err = newStateLane(now, o, p.client.conn, &p.totals); err != nil {
			return err
		}
		source, p.counters = p.state, &p.state.scene().table.Counters
	}
	p.incoming = p.client.terms().Incoming
	p.client.shaper = shaping.New(now, p.shapingInForce(), p.client.conn, source, o.Limits.QueueBytes, p.counters)
	p.host.shaper = shaping.New(now, shaping.Settings{}, p.host.conn, nil, o.Limits.QueueBytes, p.counters)
	return nil
}

// turn moves everything that can move now, and returns when the next turn is due.
func (p *Player) turn(now time.Time) (time.Time, error) {
	if err := p.receive(&p.client, &p.host, now, p.fromPlayer); err != nil {
		return time.Time{}, err
	}
	hostWake, err := p.host.pump(now)
	if err != nil {
		return time.Time{}, err
	}
	if err := p.receive(&p.host, &p.client, now, p.fromHost); err != nil {
		return time.Time{}, err
	}
	p.carryTerms(now)
	if p.state == nil {
		clientWake, err := p.client.pump(now)
		return earliest(hostWake, clientWake, p.weigh(now)), err
	}
	planWake, err := p.state.schedule(now, p.client.shaper)
	if err != nil && !isEnded(err) {
		return time.Time{}, p.client.blame(err)
	}
	clientWake, err := p.client.pump(now)
	p.clientWaits = !clientWake.IsZero()
	return earliest(hostWake, planWake, clientWake, p.state.pumped(now), p.weigh(now)), err
}

func (p *Player) fromPlayer(now time.Time, m world.Message) error {
	p.totals.Bytes.FromPlayer += uint64(len(m.Data))
	if p.allowance != nil && !p.allowance.AllowN(now, len(m.Data)+messageCost) {
		if m.Delivery == world.Reliable {
			return overLimit{SentTooFast, fmt.Errorf("the player sends more than %d bytes a second (limits.upstream_rate)", p.options.Limits.UpstreamRate)}
		}
		p.counters[world.RateLimited]++
		return nil
	}
	if p.state != nil && m.Channel == frame.Channel {
		p.state.fromReceiver(m)
		return nil
	}
	if p.state != nil {
		m = p.state.fromPlayer(now, m)
	}
	return p.host.shaper.Forward(now, m)
}

func (p *Player) fromHost(now time.Time, m world.Message) error {
	if p.totals.Bytes.FromHost += uint64(len(m.Data)); p.state == nil {
		p.totals.Bytes.AfterPolicy += uint64(len(m.Data))
		return p.client.shaper.Forward(now, m)
	}
	return p.state.fromHost(now, m, p.client.shaper)
}

// receive hands on the messages that have arrived on one side.
func (p *Player) receive(from, to *side, now time.Time, handle func(time.Time, world.Message) error) error {
	var err error
	p.inbox, err = from.conn.Receive(p.inbox[:0])
	defer clear(p.inbox)
	if err != nil && !errors.As(err, &from.ended) {
		return to.blame(err)
	}
	for _, m := range p.inbox {
		if err := handle(now, m); err != nil && !isEnded(err) {
			return to.blame(err)
		}
	}
	return nil
}

// earliest ignores zero times, which stand for never.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
