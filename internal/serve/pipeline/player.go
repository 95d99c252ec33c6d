// Package pipeline runs one player: a single loop that owns the player's two
// connections and everything that lies between them.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/time/rate"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/frame"
	"snaprelay/games"
	"snaprelay/internal/serve/quota"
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
	// Account, if set, counts what the player holds. Run must then have its context.
	Account *quota.Account
	// LocalPing leaves each side with the round trip to this process alone.
	LocalPing bool
	// Carrier is the transport's own connection under the player's, if that is an envelope.
	Carrier adapters.Conn
	Log     zerolog.Logger
}

// Player relays one player. Its exported methods may be called from any goroutine; all else belongs to Run's.
type Player struct {
	options   Options
	client    side
	host      side
	state     stateLane // nil: everything passes through
	counters  *world.Counters
	inbox     []world.Message
	totals    Totals
	ownRate   int
	wasSlowed bool
	incoming  uint32        // the bandwidth that the player has declared
	allowance *rate.Limiter // on what the player sends; nil for no limit

	early      []world.Message // from the player, before the host has answered
	earlyBytes int
	introduced bool

	// working is held by the loop, unless it is at rest. See shortcut.
	working sync.Mutex
	failure error // what a shortcut has run into

	timer       *time.Timer
	wakeAt      time.Time     // when the timer fires
	turnTime    time.Duration // the longest of late
	clientWaits bool          // the last turn left something waiting for the player's rate

	joined    time.Time
	busySince atomic.Int64 // counted from joined
	commands  chan func(time.Time)
	retuned   atomic.Pointer[tuning]
	nudge     chan struct{}
	kicked    chan struct{}
	kickOnce  sync.Once
	leaving   chan struct{} // closed when the loop takes no more commands

	hostConn atomic.Pointer[adapters.Conn] // once the loop has started, for those who read its gauge

	publishedAt time.Time
	mu          sync.Mutex
	stats       Stats
}

// New returns the loop for a player who has just connected.
func New(client adapters.Conn, o Options) *Player {
	p := &Player{
		options: o, client: side{name: "player"}, host: side{name: o.Upstream}, counters: new(world.Counters),
		joined: time.Now(), commands: make(chan func(time.Time)), nudge: make(chan struct{}, 1),
		kicked: make(chan struct{}), leaving: make(chan struct{}),
	}
	p.client.attach(client)
	if limit := o.Limits.UpstreamRate; limit > 0 {
		p.allowance = rate.NewLimiter(rate.Limit(limit), 2*(limit+o.Limits.MessageBytes))
	}
	return p
}

// Admit gives the player what may have changed since New. It comes before Run.
func (p *Player) Admit(log zerolog.Logger, s shaping.Settings, pol policy.Settings) {
	p.options.Log, p.options.Shaping, p.options.Policy = log, s, pol
}

// Run relays until either side leaves or ctx ends, and closes both connections.
func (p *Player) Run(ctx context.Context) Departure {
	var err error
	log := p.options.Log
	p.working.Lock()
	if Contain(log, func() { err = p.serve(ctx) }) {
		err = ErrPanic
	}
	err = cmp.Or(quota.Exceeded(ctx), err)
	p.busySince.Store(0)
	close(p.leaving)
	Contain(log, p.publish)
	gone := Departure{Reason: Failed}
	Contain(log, func() {
		gone = p.departure(ctx, err)
		p.report(ctx, err)
	})
	p.close(ctx, err == nil || errors.Is(err, errKicked))
	return gone
}

func (p *Player) serve(ctx context.Context) error {
	if err := p.connect(ctx); err != nil {
		return err
	}
	if err := p.start(time.Now()); err != nil {
		return err
	}
	for _, m := range p.early {
		if err := p.fromPlayer(time.Now(), m); err != nil {
			return err
		}
	}
	p.early = nil
	p.hostConn.Store(new(p.host.conn))
	p.timer = time.NewTimer(0)
	defer p.timer.Stop()
	p.openShortcuts()
	var refresh <-chan time.Time
	if !p.options.LocalPing && (p.client.polls(&p.host) || p.host.polls(&p.client)) {
		ticker := time.NewTicker(distanceRefresh)
		defer ticker.Stop()
		refresh = ticker.C
	}
	for {
		if err := p.timedTurn(time.Now()); err != nil || p.client.ended != nil || p.host.ended != nil {
			return err
		}
		command, err := p.rest(ctx, refresh)
		if err = cmp.Or(p.failure, err); err != nil || ctx.Err() != nil {
			return err
		}
		if command != nil {
			now := time.Now()
			p.busySince.Store(int64(now.Sub(p.joined)) + 1)
			command(now)
		}
	}
}

// timedTurn is a turn on real time. It moves the timer later only by much: setting it can wake a thread, as surely as a turn for nothing does.
func (p *Player) timedTurn(now time.Time) error {
	p.busySince.Store(int64(now.Sub(p.joined)) + 1)
	wake, err := p.turn(now)
	p.busySince.Store(0)
	p.publishIfOld(now)
	ended := time.Now()
	p.turnTime = max(ended.Sub(now), p.turnTime-p.turnTime/4)
	if !wake.IsZero() && (wake.Before(p.wakeAt) || !p.wakeAt.After(now) || wake.Sub(p.wakeAt) > replanTime/2) {
		p.wakeAt = wake
		p.timer.Reset(wake.Sub(ended))
	}
	return err
}

// rest waits until there may be something to do, and returns the command that has come, if any.
func (p *Player) rest(ctx context.Context, refresh <-chan time.Time) (command func(time.Time), err error) {
	fromClient, fromHost := p.client.conn.Ready(), p.host.conn.Ready()
	p.working.Unlock()
	defer p.working.Lock()
	select {
	case <-fromClient:
	case <-fromHost:
	case <-p.timer.C:
	case <-refresh:
	case <-p.nudge:
		command = p.retune
	case command = <-p.commands:
	case <-p.kicked:
		err = errKicked
	case <-ctx.Done():
	}
	return command, err
}
