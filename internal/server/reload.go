package server

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/transports"
)

// Reloaded names the changes that a reload could not give to everyone.
type Reloaded struct {
	// NeedRestart keep their old values, and NewPlayersOnly apply to players who join from now on.
	NeedRestart, NewPlayersOnly []string
}

// Reload applies a config to the running relay. After an error nothing has changed.
func (s *Server) Reload(wanted *conf.Config) (Reloaded, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if !s.Ready() {
		return Reloaded{}, errors.New("the relay is shutting down")
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	var report Reloaded
	cfg := report.keepFixed(s.cfg, wanted)
	kept := s.match(cfg, &report)
	offers, err := newOffers(cfg)
	if err != nil {
		return Reloaded{}, err
	}
	added, err := s.listenOnNew(cfg, kept)
	if err != nil {
		return Reloaded{}, err
	}

	old := s.ports
	s.cfg, s.ports = cfg, nil
	for i, p := range kept {
		if p == nil {
			s.open(added[0], offers[i])
			added = added[1:]
			continue
		}
		report.compareOffers(p.offer, offers[i])
		p.offer, p.removed, s.ports = offers[i], false, append(s.ports, p)
	}
	for _, p := range old {
		if !slices.Contains(kept, p) {
			p.removed, s.ports = true, append(s.ports, p)
			s.closeIfDrained(p)
		}
	}
	for _, player := range s.players {
		if !player.port.removed {
			player.Configure(player.port.offer.Shaping, player.port.offer.Policy)
		}
	}
	return report, nil
}

// keepFixed returns the wanted config with the old values of what cannot change while the relay runs.
func (r *Reloaded) keepFixed(old, wanted *conf.Config) *conf.Config {
	cfg := *wanted
	cfg.Listen = slices.Clone(wanted.Listen)
	keep(r, "game", &cfg.Game, old.Game)
	keep(r, "upstream", &cfg.Upstream, old.Upstream)
	keep(r, "upstream.separate_addresses", &cfg.SeparateAddresses, old.SeparateAddresses)
	keep(r, "admin", &cfg.Admin, old.Admin)
	// The listeners were opened with these two.
	keep(r, "limits.players", &cfg.Limits.Players, old.Limits.Players)
	keep(r, "limits.message_bytes", &cfg.Limits.MessageBytes, old.Limits.MessageBytes)
	if cfg.Limits != old.Limits {
		r.NewPlayersOnly = append(r.NewPlayersOnly, "limits")
	}
	return &cfg
}

func keep[T any](r *Reloaded, name string, wanted *T, old T) {
	if !reflect.DeepEqual(*wanted, old) {
		*wanted, r.NeedRestart = old, append(r.NeedRestart, name)
	}
}

// match returns the open port of each of the config's listeners, or nil. A listener is known by its address.
func (s *Server) match(cfg *conf.Config, r *Reloaded) []*port {
	kept := make([]*port, len(cfg.Listen))
	for i := range cfg.Listen {
		l := &cfg.Listen[i]
		found := slices.IndexFunc(s.ports, func(p *port) bool { return p.offer.Address == l.Address && !slices.Contains(kept, p) })
		if found < 0 {
			continue
		}
		kept[i] = s.ports[found]
		keep(r, fmt.Sprintf("the transport of listener %s, or its settings", l.Address), &l.Endpoint, kept[i].offer.Endpoint)
		if transports.ForPlayers(cfg, *l, s.log).Probe && !transports.ForPlayers(s.cfg, kept[i].offer.Listener, s.log).Probe {
			r.NeedRestart = append(r.NeedRestart, fmt.Sprintf("following the link below the new rate of listener %s", l.Address))
		}
	}
	return kept
}

func (s *Server) listenOnNew(cfg *conf.Config, kept []*port) (added []adapters.Listener, err error) {
	for i, l := range cfg.Listen {
		if kept[i] != nil {
			continue
		}
		listener, err := listen(cfg, l, s.log)
		if err != nil {
			return nil, errors.Join(err, closeAll(added))
		}
		added = append(added, listener)
	}
	return added, nil
}

// compareOffers notes what the player's end of a connection has already been told.
func (r *Reloaded) compareOffers(old, now offer) {
	switch {
	case old.Output != now.Output:
		r.NewPlayersOnly = append(r.NewPlayersOnly, fmt.Sprintf("the output of listener %s", now.Address))
	case !reflect.DeepEqual(old.options.Frames, now.options.Frames):
		r.NewPlayersOnly = append(r.NewPlayersOnly, fmt.Sprintf("the tolerance, longest max_gap and inactivity threshold of frames on listener %s", now.Address))
	}
	if now.framed() && (old.MessageCompression != now.MessageCompression || !reflect.DeepEqual(old.Dictionary, now.Dictionary)) {
		r.NewPlayersOnly = append(r.NewPlayersOnly, fmt.Sprintf("the message compression of listener %s", now.Address))
	}
}
