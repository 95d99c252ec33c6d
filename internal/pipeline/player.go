// Package pipeline runs one player: a single loop that owns the player's two
// connections and everything that lies between them.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/frame"
	"snaprelay/games"
	"snaprelay/policy"
	"snaprelay/shaping"
	"snaprelay/world"
)

// Options is what a player's loop needs beyond the player's connection.
type Options struct {
	Dial adapters.Dialer
	// Upstream is what the log calls the other end of Dial.
	Upstream string
	Game     games.Game      // nil: everything passes through
	Frames   *frame.Settings // nil: the native output
	Shaping  shaping.Settings
	Policy   policy.Settings
	Limits   conf.Limits
	Log      zerolog.Logger
}

// Stats is a player's state as of the loop's last turn.
type Stats struct {
	Upstream, Downstream adapters.Stats
	Counters             world.Counters
	Objects              int
	Rate                 int // in force toward the player, or zero for no limit
}

// Player relays one player. Only Stats may be called while Run is running.
type Player struct {
	options  Options
	client   side
	host     side
	state    *replica // nil: everything passes through
	counters *world.Counters
	inbox    []world.Message

	mu    sync.Mutex
	stats Stats
}

// side is one of the two connections, with the shaper that sends on it.
type side struct {
	name   string
	conn   adapters.Conn
	shaper *shaping.Shaper
	ended  *adapters.Ended
}

// New returns the loop for a player who has just connected.
func New(client adapters.Conn, o Options) *Player {
	return &Player{options: o, client: side{name: "player", conn: client}, host: side{name: o.Upstream}, counters: new(world.Counters)}
}

// Stats returns the player's figures.
func (p *Player) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

// Run relays until either side leaves or ctx ends, and closes both connections.
func (p *Player) Run(ctx context.Context) {
	err := p.serve(ctx)
	log := p.options.Log
	switch {
	case ctx.Err() != nil:
		p.explain("the relay is shutting down")
	case err != nil:
		log.Warn().Err(err).Msg("disconnecting player")
		p.explain(publicReason(err))
	case p.client.ended != nil:
		log.Info().Str("reason", p.client.ended.Error()).Msg("player left")
	case p.host.ended.Cause != nil:
		log.Warn().Err(p.host.ended.Cause).Msgf("lost the connection to the %s", p.host.name)
		p.explain("the game host stopped answering")
	default:
		log.Info().Str("reason", p.host.ended.Error()).Msgf("%s ended the connection", p.host.name)
	}
	p.close(ctx, err == nil)
}

func (p *Player) serve(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	early, err := p.connect(ctx)
	if err != nil {
		return err
	}
	if err := p.start(time.Now()); err != nil {
		return err
	}
	for _, m := range early {
		if err := p.fromPlayer(time.Now(), m); err != nil {
			return err
		}
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		wake, err := p.turn(time.Now())
		if err != nil || p.client.ended != nil || p.host.ended != nil {
			return err
		}
		setTimer(timer, wake)
		select {
		case <-p.client.conn.Ready():
		case <-p.host.conn.Ready():
		case <-timer.C:
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *Player) start(now time.Time) (err error) {
	o := p.options
	var source shaping.Source
	if o.Game != nil {
		if p.state, err = newReplica(now, o); err != nil {
			return err
		}
		if greeter, ok := p.state.session.(games.Greeter); ok {
			greeter.Greet(p.client.conn.Hello().Data)
		}
		source, p.counters = p.state, &p.state.table.Counters
	}
	p.client.shaper = shaping.New(now, o.Shaping, p.client.conn, source, o.Limits.QueueBytes, p.counters)
	p.host.shaper = shaping.New(now, shaping.Settings{}, p.host.conn, nil, o.Limits.QueueBytes, p.counters)
	return nil
}

// turn moves everything that can move now, and returns when the next turn is due.
func (p *Player) turn(now time.Time) (time.Time, error) {
	defer p.publish()
	if err := p.receive(&p.client, now, p.fromPlayer); err != nil {
		return time.Time{}, fmt.Errorf("toward the %s: %w", p.host.name, err)
	}
	hostWake, err := p.host.pump(now)
	if err != nil {
		return time.Time{}, err
	}
	if err := p.receive(&p.host, now, p.fromHost); err != nil {
		return time.Time{}, fmt.Errorf("toward the player: %w", err)
	}
	var planWake time.Time
	if p.state != nil {
		planWake = p.state.schedule(now, p.client.shaper)
	}
	clientWake, err := p.client.pump(now)
	return earliest(hostWake, planWake, clientWake), err
}

func (p *Player) fromPlayer(now time.Time, m world.Message) error {
	if m.Channel == frame.Channel && p.state != nil {
		p.state.acknowledge(m)
		return nil
	}
	return p.host.shaper.Forward(now, m)
}

func (p *Player) fromHost(now time.Time, m world.Message) error {
	if p.state == nil {
		return p.client.shaper.Forward(now, m)
	}
	return p.state.fromHost(now, m, p.client.shaper)
}

// receive hands on the messages that have arrived on one side.
func (p *Player) receive(from *side, now time.Time, handle func(time.Time, world.Message) error) error {
	var err error
	p.inbox, err = from.conn.Receive(p.inbox[:0])
	defer clear(p.inbox)
	if err != nil && !errors.As(err, &from.ended) {
		return err
	}
	for _, m := range p.inbox {
		if err := handle(now, m); err != nil && !isEnded(err) {
			return err
		}
	}
	return nil
}

// pump sends what may leave. A connection that has ended is left for receive to
// find, since its last messages come first.
func (s *side) pump(now time.Time) (time.Time, error) {
	wake, err := s.shaper.Pump(now)
	if err != nil && !isEnded(err) {
		return time.Time{}, fmt.Errorf("toward the %s: %w", s.name, err)
	}
	return wake, nil
}

func isEnded(err error) bool {
	_, ended := errors.AsType[*adapters.Ended](err)
	return ended
}

func (p *Player) publish() {
	stats := Stats{Upstream: p.host.shaper.Link(), Downstream: p.client.shaper.Link(), Counters: *p.counters, Rate: p.client.shaper.Rate()}
	if p.state != nil {
		stats.Objects = p.state.table.Len()
	}
	p.mu.Lock()
	p.stats = stats
	p.mu.Unlock()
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

func setTimer(timer *time.Timer, at time.Time) {
	if at.IsZero() {
		timer.Stop()
	} else {
		timer.Reset(time.Until(at))
	}
}
