package server

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/quota"
)

const (
	// longestGreeting bounds the wait for relay connect's hello, in which the host has no part.
	longestGreeting = 10 * time.Second
	claimRetry      = 20 * time.Millisecond
)

var errRefused = errors.New("refused")

// visit is a connection on its way to becoming a player. Until its handshake is
// complete its address may be forged, so it counts against no limit.
type visit struct {
	*Server
	port      *port
	offer     offer // what its handshake is made under
	limits    conf.Limits
	conn      adapters.Conn
	carrier   adapters.Conn // conn, or what lies under its envelope
	remote    netip.AddrPort
	source    netip.Addr
	transport string
	loop      *pipeline.Player
	account   *quota.Account
	stay      context.Context // ends with the server, or when the account has to go

	entered bool        // the gate counts it
	claimed bool        // it has been answered, and others leave it a place
	lapse   *time.Timer // of the claim
	refusal Refusal
	cause   error
	noHost  error // why the last call to the host failed, if the host is to blame
}

func (s *Server) serve(p *port, conn adapters.Conn) {
	v := &visit{Server: s, port: p, conn: conn, carrier: conn, remote: conn.Remote()}
	s.mu.Lock()
	p.guests++
	v.offer, v.limits, v.transport = p.offer, s.cfg.Limits, p.offer.Transport
	if fallback, ok := adapters.As[interface{ Transport() string }](conn); ok {
		v.transport = fallback.Transport()
	}
	if s.cfg.SeparateAddresses {
		v.source = sourceFor(v.remote.Addr())
	}
	s.mu.Unlock()
	defer v.end()
	v.stay, v.account = s.quota.Open(s.life)
	defer v.account.Close()

	if pipeline.Contain(s.arrivals, v.shakeHands) {
		v.refusal, v.cause = BadHandshake, pipeline.ErrPanic
	}
	if err := quota.Exceeded(v.stay); err != nil {
		v.refusal, v.cause = BadHandshake, err
	}
	player := v.admit()
	if player == nil {
		v.refuse()
		return
	}
	v.follow(conn, player.ID)
	s.dismiss(player, player.Run(v.stay))
}

func (v *visit) end() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.port.guests--
	if v.entered {
		v.gate.leave(v.remote.Addr())
	}
	v.closeIfDrained(v.port)
}

// shakeHands leaves the connection open, or sets a refusal.
func (v *visit) shakeHands() {
	if !pipeline.Held(v.conn) {
		v.enter()
	}
	switch {
	case v.refusal == TooFast: // not worth a handshake
	case v.conn.Hello().Data == tunnel.Marker:
		v.greet()
	case v.offer.framed():
		v.refusal = StockClient
	}
	if v.refusal != "" {
		return
	}
	options := v.offer.options
	options.Shaping, options.Policy, options.Account = v.offer.Shaping, v.offer.Policy, v.account
	options.Carrier, options.Dial, options.Log = v.carrier, v.dial, v.arrivals.With().Stringer("remote", v.remote).Logger()
	if v.loop = pipeline.New(v.conn, options); !v.entered || pipeline.Held(v.conn) {
		v.introduce()
	}
}

func (v *visit) dial(ctx context.Context, hello adapters.Hello) (conn adapters.Conn, err error) {
	err = pipeline.ErrPanic // unless the dialer returns
	called := v.host.call(time.Now())
	defer func() { v.noHost = v.host.settle(called, time.Now(), err) }()
	return v.upstream(v.source)(ctx, hello)
}

func (v *visit) enter() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.entered {
		v.entered, v.refusal = true, v.gate.enter(time.Now(), v.remote.Addr(), v.limits)
	}
}

// greet answers the carrier at once, so that relay connect can be told why it is refused.
func (v *visit) greet() {
	ctx, cancel := context.WithTimeout(v.stay, min(v.limits.ConnectTimeout, longestGreeting))
	defer cancel()
	defer v.weighGreeting(v.conn)()
	if !v.entered {
		if !answer(ctx, v.conn) {
			v.refusal, v.cause = BadHandshake, pipeline.ErrUnfinished
			return
		}
		if v.enter(); v.refusal == TooFast {
			return
		}
	}
	if v.conn, v.cause = tunnel.Accept(ctx, v.conn, v.offer.welcome, v.limits.MessageBytes); v.cause != nil {
		v.refusal = BadHandshake
	}
}

// answer lets a held handshake go on, and reports whether it was completed.
func answer(ctx context.Context, conn adapters.Conn) bool {
	n, _ := adapters.As[adapters.Negotiator](conn)
	for n.Declare(adapters.Terms{}); !n.Open(); {
		select {
		case <-conn.Ready():
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// introduce holds the handshake until the host has answered.
func (v *visit) introduce() {
	v.mu.Lock()
	v.refusal = v.obstacle(0, 0)
	v.mu.Unlock()
	if v.refusal != "" {
		return
	}
	switch err := v.loop.Introduce(v.stay, v.claim); {
	case err == nil:
		v.enter()
	case errors.Is(err, errRefused):
	case v.life.Err() != nil:
		v.refusal = Closing
	case errors.Is(err, pipeline.ErrUnreachable):
		v.refusal, v.cause = NoHost, err
	case v.noHost != nil: // the player gave up first
		v.refusal, v.cause = NoHost, fmt.Errorf("the player gave up waiting for the host: %w", v.noHost)
	default:
		v.refusal, v.cause = BadHandshake, err
	}
}

// claim lets the player be answered. Where those answered before may take the last place, it waits
// to see, since nobody who is then refused should have been told that it has connected.
// It waits only as long as a real player needs, so that forged ones keep nobody out.
func (v *visit) claim() error {
	for deadline := time.Now().Add(pipeline.Promptly); !v.tryClaim(time.Now().After(deadline)); {
		time.Sleep(claimRetry)
	}
	if v.refusal != "" {
		return errRefused
	}
	return nil
}

func (v *visit) tryClaim(overdue bool) (settled bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.refusal = v.obstacle(0, 0); v.refusal != "" {
		return true
	}
	home := adapters.Household(v.remote.Addr())
	if v.claimed = overdue || v.obstacle(v.claims.all, v.claims.from[home]) == ""; v.claimed {
		v.claims.add(home, 1)
		v.lapse = time.AfterFunc(pipeline.Promptly, func() {
			v.mu.Lock()
			defer v.mu.Unlock()
			v.unclaim()
		})
	}
	return v.claimed
}

// unclaim stops others from waiting for this player. The caller holds the lock.
func (v *visit) unclaim() {
	if v.claimed {
		v.claimed = false
		v.lapse.Stop()
		v.claims.add(adapters.Household(v.remote.Addr()), -1)
	}
}

// obstacle says why the player would be refused after so many others, in all and from its own address. The caller holds the lock.
func (v *visit) obstacle(others, neighbours int) Refusal {
	if !v.entered {
		if refusal := v.gate.foresee(time.Now(), v.remote.Addr(), neighbours, v.limits); refusal != "" {
			return refusal
		}
	}
	switch {
	case v.draining || v.port.removed || v.life.Err() != nil:
		return Closing
	case len(v.players)+others >= v.cfg.Limits.Players:
		return Full
	}
	return ""
}

// admit returns nil if the player is refused.
func (v *visit) admit() *Player {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.unclaim(); v.refusal == "" {
		v.refusal = v.obstacle(0, 0)
	}
	if v.refusal != "" {
		return nil
	}
	v.joined++
	player := &Player{
		Player: v.loop, ID: v.joined, Remote: v.remote, Source: v.source, Listener: v.port.Addr(),
		Transport: v.transport, Output: v.offer.Output, Joined: time.Now(), port: v.port,
	}
	fields := v.arrivals.With().Uint64("player", player.ID).Stringer("remote", player.Remote)
	if player.Source.IsValid() {
		fields = fields.Stringer("source", player.Source)
		v.warnOfSharedSource(player)
	}
	log := fields.Logger()
	player.Admit(log, v.port.offer.Shaping, v.port.offer.Policy) // a reload may have come during the handshake
	v.players[player.ID] = player
	log.Info().Msg("player joined")
	return player
}

func (v *visit) refuse() {
	reason := v.refusal.told()
	told := reason
	if v.cause != nil {
		if reason = v.cause.Error(); v.refusal != NoHost {
			told = reason
		}
	}
	v.refused.note(v.refusal, v.remote)
	if errors.Is(v.cause, pipeline.ErrUnfinished) { // anyone can cause it, in another's name
		v.unfinished.Debug().Stringer("remote", v.remote).Msg(reason)
	} else {
		v.refusals.Warn().Stringer("remote", v.remote).Str("reason", reason).Msg("refusing a player")
	}
	if inner, ok := v.conn.(*tunnel.Conn); ok {
		inner.Explain(told)
	}
	if v.loop != nil {
		v.loop.Release(v.life)
	}
	ctx, cancel := context.WithTimeout(v.life, time.Second)
	defer cancel()
	goodbye := &adapters.Ended{Text: v.refusal.told()}
	if refused, ok := errors.AsType[*adapters.Ended](v.cause); ok && v.refusal == NoHost && refused.Cause == nil {
		goodbye = refused // the host's own answer
	}
	pipeline.Contain(v.arrivals, func() { v.conn.Close(adapters.WithFarewell(ctx, goodbye.Text), goodbye.Data) })
}
