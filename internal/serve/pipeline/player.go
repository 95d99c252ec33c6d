// Package pipeline runs one player: a single loop that owns the player's two
// connections and everything that lies between them.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/time/rate"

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

// Player relays one player. Its exported methods may be called from any goroutine; all else belongs to Run's.
type Player struct {
	options   Options
	client    side
	host      side
	state     *replica // nil: everything passes through
	counters  *world.Counters
	inbox     []world.Message
	totals    Totals
	ownRate   int
	allowance *rate.Limiter // on what the player sends; nil for no limit

	joined    time.Time
	busySince atomic.Int64 // counted from joined
	commands  chan func(time.Time)
	retuned   atomic.Pointer[tuning]
	nudge     chan struct{}
	kicked    chan struct{}
	kickOnce  sync.Once
	leaving   chan struct{} // closed when the loop takes no more commands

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
	p := &Player{
		options: o, client: side{name: "player", conn: client}, host: side{name: o.Upstream}, counters: new(world.Counters),
		joined: time.Now(), commands: make(chan func(time.Time)), nudge: make(chan struct{}, 1),
		kicked: make(chan struct{}), leaving: make(chan struct{}),
	}
	if limit := o.Limits.UpstreamRate; limit > 0 {
		p.allowance = rate.NewLimiter(rate.Limit(limit), 2*(limit+o.Limits.MessageBytes))
	}
	return p
}

// Run relays until either side leaves or ctx ends, and closes both connections.
func (p *Player) Run(ctx context.Context) {
	var err error
	log := p.options.Log
	if Contain(log, func() { err = p.serve(ctx) }) {
		err = ErrPanic
	}
	p.busySince.Store(0)
	close(p.leaving)
	Contain(log, func() { p.report(ctx, err) })
	p.close(ctx, err == nil || errors.Is(err, errKicked))
}

// report tells the log, and the player, why the loop has ended.
func (p *Player) report(ctx context.Context, err error) {
	log := p.options.Log
	switch {
	case errors.Is(err, errKicked):
		log.Info().Msg("player kicked")
		p.explain(err.Error())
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
}

func (p *Player) serve(ctx context.Context) error {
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
		now := time.Now()
		p.busySince.Store(int64(now.Sub(p.joined)) + 1)
		wake, err := p.turn(now)
		p.busySince.Store(0)
		if err != nil || p.client.ended != nil || p.host.ended != nil {
			return err
		}
		setTimer(timer, wake)
		select {
		case <-p.client.conn.Ready():
		case <-p.host.conn.Ready():
		case <-timer.C:
		case <-p.nudge:
			p.retune(time.Now())
		case command := <-p.commands:
			command(time.Now())
		case <-p.kicked:
			return errKicked
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *Player) start(now time.Time) (err error) {
	o := p.options
	var source shaping.Source
	if o.Game != nil {
		if p.state, err = newReplica(now, o, &p.totals); err != nil {
			return err
		}
		if greeter, ok := p.state.session.(games.Greeter); ok {
			greeter.Greet(p.client.conn.Hello().Data)
		}
		source, p.counters = p.state, &p.state.table.Counters
	}
	p.client.shaper = shaping.New(now, p.shapingInForce(), p.client.conn, source, o.Limits.QueueBytes, p.counters)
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
	p.totals.Bytes.FromPlayer += uint64(len(m.Data))
	if p.allowance != nil && !p.allowance.AllowN(now, len(m.Data)+messageCost) {
		if m.Delivery == world.Reliable {
			return fmt.Errorf("the player sends more than %d bytes a second (limits.upstream_rate)", p.options.Limits.UpstreamRate)
		}
		p.counters[world.RateLimited]++
		return nil
	}
	if p.state != nil && m.Channel == frame.Channel {
		p.state.fromReceiver(m)
		return nil
	}
	if p.state != nil && p.state.input != nil {
		p.state.input.ReadInput(m)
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
