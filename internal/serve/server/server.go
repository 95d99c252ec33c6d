// Package server accepts players on the configured listeners and gives each its own loop.
package server

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/go-multierror"
	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/quota"
)

// Server is a running relay.
type Server struct {
	log        zerolog.Logger
	arrivals   zerolog.Logger // sampled, as are refusals, since anyone can cause them
	refusals   zerolog.Logger
	unfinished zerolog.Logger // apart, so that forged handshakes hide no refusal
	upstream   func(source netip.Addr) adapters.Dialer
	side       sidePorts
	quota      quota.Quota
	life       context.Context
	stop       context.CancelFunc
	running    sync.WaitGroup
	changing   sync.Mutex // held through a reload, and by Close

	refused refusalBook
	host    hostWatch

	mu         sync.Mutex
	cfg        *conf.Config
	ports      []*port
	players    map[uint64]*Player
	gate       gate
	claims     claims
	joined     uint64
	departed   pipeline.Totals
	leavers    leavers
	closedJunk uint64 // of the ports that are gone
	draining   bool
	emptied    chan struct{} // closed when a drain has seen the last player leave
}

// Start opens the configured listeners and serves them until Close.
func Start(cfg *conf.Config, log zerolog.Logger) (*Server, error) {
	var listeners []adapters.Listener
	for _, l := range cfg.Listen {
		listener, err := listen(cfg, l, log)
		if err != nil {
			return nil, errors.Join(err, closeAll(listeners))
		}
		listeners = append(listeners, listener)
	}
	return start(cfg, log, func(source netip.Addr) adapters.Dialer { return dialer(cfg, source, log) }, listeners)
}

// StartOn serves listeners that are already open, one for each in the config. If it fails, it closes them.
func StartOn(cfg *conf.Config, log zerolog.Logger, upstream adapters.Dialer, listeners ...adapters.Listener) (*Server, error) {
	return start(cfg, log, func(netip.Addr) adapters.Dialer { return upstream }, listeners)
}

func start(cfg *conf.Config, log zerolog.Logger, upstream func(netip.Addr) adapters.Dialer, listeners []adapters.Listener) (*Server, error) {
	offers, err := newOffers(cfg)
	if err != nil {
		return nil, errors.Join(err, closeAll(listeners))
	}
	s := &Server{
		cfg: cfg, log: log, upstream: upstream, players: map[uint64]*Player{}, gate: newGate(), emptied: make(chan struct{}),
		claims:     claims{from: map[netip.Addr]int{}},
		refusals:   log.Sample(&zerolog.BurstSampler{Burst: 3, Period: 10 * time.Second}),
		unfinished: log.Sample(&zerolog.BurstSampler{Burst: 3, Period: 10 * time.Second}),
		arrivals:   log.Sample(playerSampler(cfg.Limits.Players)),
	}
	if err := s.side.open(cfg, log); err != nil {
		return nil, errors.Join(err, closeAll(listeners))
	}
	s.quota.SetLimit(cfg.Limits.TotalQueueBytes)
	s.life, s.stop = context.WithCancel(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, listener := range listeners {
		s.open(listener, offers[i])
	}
	return s, nil
}

// playerSampler allows each level its own lines, so that a storm of joins hides no warning and no panic.
func playerSampler(players int) zerolog.Sampler {
	perMinute := func(lines int) zerolog.Sampler {
		return &zerolog.BurstSampler{Burst: uint32(lines), Period: time.Minute}
	}
	lines := 4 * max(players, 64)
	return zerolog.LevelSampler{DebugSampler: perMinute(lines), InfoSampler: perMinute(lines), WarnSampler: perMinute(lines / 2), ErrorSampler: perMinute(10)}
}

// Config returns the settings in force. The caller must not change them.
func (s *Server) Config() *conf.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cfg
}

// Addrs returns the bound address of each listener that admits players, in the config's order.
func (s *Server) Addrs() (addrs []netip.AddrPort) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.ports {
		if !p.removed {
			addrs = append(addrs, p.Addr())
		}
	}
	return addrs
}

// stuckAfter is far beyond the longest turn of a loop that is working.
const stuckAfter = 10 * time.Second

// Live returns an error if a player's loop is stuck.
func (s *Server) Live() error {
	for _, p := range s.Players() {
		if busy := p.Busy(); busy > stuckAfter {
			return fmt.Errorf("the loop of player %d has been in one turn for %v", p.ID, busy.Round(time.Second))
		}
	}
	return nil
}

// Ready reports whether the relay admits players. It does not depend on the host, which may start later.
func (s *Server) Ready() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.draining && s.life.Err() == nil
}

// Drain admits nobody from now on, and waits until every player has left or ctx has ended.
func (s *Server) Drain(ctx context.Context) {
	s.mu.Lock()
	if !s.draining && len(s.players) == 0 {
		close(s.emptied)
	}
	s.draining = true
	s.mu.Unlock()
	select {
	case <-s.emptied:
	case <-ctx.Done():
	}
}

// Close delivers each player's waiting messages, disconnects everyone, and waits until nothing is running.
func (s *Server) Close() error {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.stop()
	s.running.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	var listeners []adapters.Listener
	for _, p := range s.ports {
		listeners = append(listeners, p.Listener)
	}
	return errors.Join(s.side.close(), closeAll(listeners))
}

func closeAll(listeners []adapters.Listener) error {
	var errs *multierror.Error
	for _, listener := range listeners {
		errs = multierror.Append(errs, listener.Close())
	}
	return errs.ErrorOrNil()
}
