package server

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/serve/pipeline"
)

// port is an open listener. The server's lock guards its other fields.
type port struct {
	adapters.Listener
	offer   offer
	probes  bool // it was opened with them
	guests  int  // connections, from Accept until they are closed
	removed bool // it admits nobody, and closes after its last guest
}

// open starts to accept players. The caller holds the lock.
func (s *Server) open(listener adapters.Listener, o offer) {
	p := &port{Listener: listener, offer: o, probes: needsProbes(s.cfg, o.Listener)}
	s.ports = append(s.ports, p)
	adapters.WatchRefusals(listener, func(why adapters.Refusal, from netip.AddrPort) { s.refused.note(Refusal(why), from) })
	s.side.passQueries(listener, o.Endpoint, s.cfg.Upstream)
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

func (s *Server) dismiss(player *Player, gone pipeline.Departure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.host.parted(gone)
	s.leavers.add(s.players[player.ID], gone, time.Now()) // the map has its latest address
	delete(s.players, player.ID)
	s.departed.Add(player.Stats().Totals)
	if s.draining && len(s.players) == 0 {
		close(s.emptied)
	}
}
