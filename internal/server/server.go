// Package server accepts players on the configured listeners and gives each its own loop.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/go-multierror"
	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/pipeline"
	"snaprelay/internal/tunnel"
	"snaprelay/world"
)

// Server is a running relay.
type Server struct {
	cfg          *conf.Config
	log          zerolog.Logger
	gameSettings json.RawMessage
	refusals     zerolog.Logger // sampled, since anyone can cause them
	listeners    []adapters.Listener
	stop         context.CancelFunc
	running      sync.WaitGroup

	mu       sync.Mutex
	players  map[*pipeline.Player]struct{}
	joined   uint64
	departed world.Counters
}

// Stats describes the players who are connected, and counts for all who ever were.
type Stats struct {
	Players []pipeline.Stats
	Totals  world.Counters
}

// Start opens the configured listeners and serves them until Close.
func Start(cfg *conf.Config, log zerolog.Logger) (*Server, error) {
	var listeners []adapters.Listener
	for _, l := range cfg.Listen {
		listener, err := listen(cfg, l, log)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("listen on %s: %w", l.Address, err), closeAll(listeners))
		}
		listeners = append(listeners, listener)
	}
	return StartOn(cfg, log, dialer(cfg, log), listeners...)
}

// StartOn serves listeners that are already open, one for each in the config. If it fails, it closes them.
func StartOn(cfg *conf.Config, log zerolog.Logger, upstream adapters.Dialer, listeners ...adapters.Listener) (*Server, error) {
	game, gameSettings, err := buildGame(cfg.Game)
	if err != nil {
		return nil, errors.Join(err, closeAll(listeners))
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{
		cfg:          cfg,
		log:          log,
		gameSettings: gameSettings,
		refusals:     log.Sample(&zerolog.BurstSampler{Burst: 3, Period: 10 * time.Second}),
		listeners:    listeners,
		stop:         stop,
		players:      map[*pipeline.Player]struct{}{},
	}
	for i, listener := range listeners {
		l := cfg.Listen[i]
		options := pipeline.Options{Dial: upstream, Upstream: "host", Game: game, Shaping: l.Shaping, Policy: l.Policy, Limits: cfg.Limits}
		options.Frames = frameSettings(options.Game, l)
		log.Info().Str("transport", l.Transport).Stringer("address", listener.Addr()).
			Str("game", cfg.Game.Name).Str("upstream", cfg.Upstream.Address).Msg("listening")
		s.running.Go(func() { s.accept(ctx, listener, options, l.Output == conf.Frames) })
	}
	return s, nil
}

func (s *Server) accept(ctx context.Context, listener adapters.Listener, options pipeline.Options, framed bool) {
	for {
		conn, err := listener.Accept(ctx)
		if err != nil {
			if ctx.Err() == nil && !errors.Is(err, net.ErrClosed) {
				s.log.Error().Err(err).Stringer("address", listener.Addr()).Msg("listener failed")
			}
			return
		}
		s.running.Go(func() { s.serve(ctx, conn, options, framed) })
	}
}

func (s *Server) serve(ctx context.Context, conn adapters.Conn, options pipeline.Options, framed bool) {
	if conn.Hello().Data == tunnel.Marker {
		handshake, cancel := context.WithTimeout(ctx, s.cfg.Limits.ConnectTimeout)
		inner, err := tunnel.Accept(handshake, conn, tunnel.Welcome{Game: s.cfg.Game.Name, Settings: s.gameSettings, Frames: options.Frames}, s.cfg.Limits.MessageBytes)
		cancel()
		if err != nil {
			s.refuse(ctx, inner, err.Error())
			return
		}
		conn = inner
	} else if framed {
		s.refuse(ctx, conn, "this port sends frames, which a stock client cannot read: the player needs relay connect, or a listener with output: native")
		return
	}
	s.mu.Lock()
	if len(s.players) >= s.cfg.Limits.Players {
		s.mu.Unlock()
		s.refuse(ctx, conn, "the relay is full (limits.players)")
		return
	}
	s.joined++
	options.Log = s.log.With().Uint64("player", s.joined).Stringer("remote", conn.Remote()).Logger()
	player := pipeline.New(conn, options)
	s.players[player] = struct{}{}
	s.mu.Unlock()

	options.Log.Info().Msg("player joined")
	player.Run(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.players, player)
	s.departed.Add(player.Stats().Counters)
}

func (s *Server) refuse(ctx context.Context, conn adapters.Conn, reason string) {
	s.refusals.Warn().Stringer("remote", conn.Remote()).Str("reason", reason).Msg("refusing a player")
	if inner, ok := conn.(*tunnel.Conn); ok {
		inner.Explain(reason)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conn.Close(ctx, 0)
}

// Addrs returns the bound address of each listener, in the config's order.
func (s *Server) Addrs() []netip.AddrPort {
	addrs := make([]netip.AddrPort, len(s.listeners))
	for i, listener := range s.listeners {
		addrs[i] = listener.Addr()
	}
	return addrs
}

// Stats returns the present figures.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := Stats{Totals: s.departed}
	for player := range s.players {
		figures := player.Stats()
		stats.Players = append(stats.Players, figures)
		stats.Totals.Add(figures.Counters)
	}
	return stats
}

// Close delivers each player's waiting messages, disconnects everyone, and waits until nothing is running.
func (s *Server) Close() error {
	s.stop()
	s.running.Wait()
	return closeAll(s.listeners)
}

func closeAll(listeners []adapters.Listener) error {
	var errs *multierror.Error
	for _, listener := range listeners {
		errs = multierror.Append(errs, listener.Close())
	}
	return errs.ErrorOrNil()
}
