package server

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/pipeline"
)

// port is an open listener. The server's lock guards its other fields.
type port struct {
	adapters.Listener
	offer   offer
	opened  opening
	guests  int  // connections, from Accept until they are closed
	removed bool // it admits nobody, and closes after its last guest
}

// open starts to accept players. The caller holds the lock.
func (s *Server) open(listener adapters.Listener, o offer) {
	p := &port{Listener: listener, offer: o, opened: openingOf(s.cfg, o.Listener)}
	s.ports = append(s.ports, p)
	s.log.Info().Str("transport", o.Transport).Str("output", o.Output).Stringer("address", listener.Addr()).
		Str("game", s.cfg.Game.Name).Str("upstream", s.cfg.Upstream.Address).Msg("listening")
	s.running.Go(func() {
		for {
			conn, err := p.Accept(s.life)
			if err != nil {
				if s.life.Err() == nil && !errors.Is(err, net.ErrClosed) {
					s.log.Error().Err(err).Stringer("address", listener.Addr()).Msg("listener failed")
				}
				return
			}
			s.running.Go(func() { s.serve(p, conn) })
		}
	})
}

// closeIfDrained closes a removed port that has no guests. The caller holds the lock.
func (s *Server) closeIfDrained(p *port) {
	if i := slices.Index(s.ports, p); i >= 0 && p.removed && p.guests == 0 {
		s.ports = slices.Delete(s.ports, i, i+1)
		s.closedJunk += adapters.Junk(p.Listener)
		// Under the lock, so that a reload which adds it again finds the address free.
		s.log.Info().Stringer("address", p.Addr()).AnErr("error", p.Close()).Msg("closed a listener that was removed")
	}
}

func (s *Server) serve(p *port, conn adapters.Conn) {
	address := conn.Remote().Addr()
	s.mu.Lock()
	p.guests++
	o, limits := p.offer, s.cfg.Limits
	refusal := s.gate.enter(time.Now(), address, limits)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		p.guests--
		s.gate.leave(address)
		s.closeIfDrained(p)
	}()

	var cause error
	switch {
	case refusal == TooFast: // not worth a handshake
	case conn.Hello().Data == tunnel.Marker:
		ctx, cancel := context.WithTimeout(s.life, limits.ConnectTimeout)
		if conn, cause = s.greet(ctx, conn, o.welcome, limits.MessageBytes); cause != nil {
			refusal = BadHandshake
		}
		cancel()
	case o.framed():
		refusal = StockClient
	}
	var player *Player
	if refusal == "" {
		player, refusal = s.admit(p, conn, o)
	}
	if player == nil {
		s.refuse(conn, refusal, cause)
		return
	}
	player.Run(s.life)
	s.dismiss(player)
}

// greet makes the envelope's handshake. After an error, what it returns must still be closed.
func (s *Server) greet(ctx context.Context, conn adapters.Conn, welcome tunnel.Welcome, maxMessage int) (adapters.Conn, error) {
	var err error
	if pipeline.Contain(s.arrivals, func() { conn, err = tunnel.Accept(ctx, conn, welcome, maxMessage) }) {
		err = pipeline.ErrPanic
	}
	return conn, err
}

// admit starts a player with the offer that its handshake was made under.
func (s *Server) admit(p *port, conn adapters.Conn, o offer) (*Player, Refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.draining || p.removed:
		return nil, Closing
	case len(s.players) >= s.cfg.Limits.Players:
		return nil, Full
	}
	s.joined++
	player := &Player{
		ID: s.joined, Remote: conn.Remote(), Listener: p.Addr(), Transport: o.Transport, Output: o.Output, Joined: time.Now(), port: p,
	}
	log := s.arrivals.With().Uint64("player", player.ID).Stringer("remote", player.Remote)
	if s.cfg.SeparateAddresses {
		player.Source = sourceFor(player.Remote.Addr())
		log = log.Stringer("source", player.Source)
		s.warnOfSharedSource(player)
	}
	options := o.options
	options.Dial, options.Log = s.upstream(player.Source), log.Logger()
	options.Shaping, options.Policy = p.offer.Shaping, p.offer.Policy // a reload may have come during the handshake
	player.Player = pipeline.New(conn, options)
	s.players[player.ID] = player
	options.Log.Info().Msg("player joined")
	return player, ""
}

func (s *Server) dismiss(player *Player) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.players, player.ID)
	s.departed.Add(player.Stats().Totals)
	if s.draining && len(s.players) == 0 {
		close(s.emptied)
	}
}

func (s *Server) refuse(conn adapters.Conn, refusal Refusal, cause error) {
	reason := explanations[refusal]
	if cause != nil {
		reason = cause.Error()
	}
	s.mu.Lock()
	s.gate.refused[refusal]++
	s.mu.Unlock()
	s.refusals.Warn().Stringer("remote", conn.Remote()).Str("reason", reason).Msg("refusing a player")
	if inner, ok := conn.(*tunnel.Conn); ok {
		inner.Explain(reason)
	}
	ctx, cancel := context.WithTimeout(s.life, time.Second)
	defer cancel()
	pipeline.Contain(s.arrivals, func() { conn.Close(ctx, 0) })
}
