package server

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/serve/transports"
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
	kept := s.match(cfg)
	for i, p := range kept {
		if p != nil {
			report.keepOpened(p, cfg, &cfg.Listen[i])
		}
	}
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
	s.quota.SetLimit(cfg.Limits.TotalQueueBytes)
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
	keep(r, "upstream.real_ping", &cfg.LocalPing, old.LocalPing)
	keep(r, "forward", &cfg.Forward, old.Forward)
	keep(r, "admin", &cfg.Admin, old.Admin)
	// The listeners were opened with these two.
	keep(r, "limits.players", &cfg.Limits.Players, old.Limits.Players)
	keep(r, "limits.message_bytes", &cfg.Limits.MessageBytes, old.Limits.MessageBytes)
	atJoining := cfg.Limits
	if atJoining.DrainTimeout, atJoining.TotalQueueBytes = old.Limits.DrainTimeout, old.Limits.TotalQueueBytes; atJoining != old.Limits {
		r.NewPlayersOnly = append(r.NewPlayersOnly, "limits")
	}
	return &cfg
}

func keep[T any](r *Reloaded, name string, wanted *T, old T) {
	if !reflect.DeepEqual(*wanted, old) {
		*wanted, r.NeedRestart = old, append(r.NeedRestart, name)
	}
}

// likenesses say, from the surest down, whether a wanted listener is one that is open.
var likenesses = []func(open, wanted conf.Listener) bool{
	// Several may ask for port 0.
	func(open, wanted conf.Listener) bool {
		return open.Output == wanted.Output && reflect.DeepEqual(open.Endpoint, wanted.Endpoint)
	},
	func(open, wanted conf.Listener) bool { return open.Address == wanted.Address },
	// It could not be bound while the open one has players.
	conf.Listener.Collides,
}

// match returns the open port of each of the config's listeners, or nil.
func (s *Server) match(cfg *conf.Config) []*port {
	kept := make([]*port, len(cfg.Listen))
	for _, alike := range likenesses {
		for i, l := range cfg.Listen {
			found := slices.IndexFunc(s.ports, func(p *port) bool { return alike(p.offer.Listener, l) && !slices.Contains(kept, p) })
			if kept[i] == nil && found >= 0 {
				kept[i] = s.ports[found]
			}
		}
	}
	return kept
}

// keepOpened gives a wanted listener the old values of what its port was opened with.
func (r *Reloaded) keepOpened(p *port, cfg *conf.Config, l *conf.Listener) {
	old := p.offer.Listener
	of := func(setting string) string { return fmt.Sprintf("%s of listener %s", setting, old.Address) }
	keep(r, of("the address"), &l.Address, old.Address)
	keep(r, of("the transport or transport settings"), &l.Endpoint, old.Endpoint)
	// Its pages tell browsers which output to expect.
	if l.Carrier() == conf.WebRTC && l.Output != old.Output {
		l.Output, l.MessageCompression, l.Dictionary = old.Output, old.MessageCompression, old.Dictionary
		r.NeedRestart = append(r.NeedRestart, of("the output"))
	}
	if needsProbes(cfg, *l) && !p.probes {
		r.NeedRestart = append(r.NeedRestart, of("following the link below the rate"))
	}
}

func needsProbes(cfg *conf.Config, l conf.Listener) bool {
	return transports.ForPlayers(cfg, l, zerolog.Nop()).Probe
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
	case !reflect.DeepEqual(old.options.Frames, now.options.Frames) && !now.welcome.Motion:
		r.NewPlayersOnly = append(r.NewPlayersOnly, fmt.Sprintf("the tolerance, longest max_gap and inactivity threshold of frames on listener %s", now.Address))
	}
	if now.framed() && (old.MessageCompression != now.MessageCompression || !reflect.DeepEqual(old.Dictionary, now.Dictionary)) {
		r.NewPlayersOnly = append(r.NewPlayersOnly, fmt.Sprintf("the message compression of listener %s", now.Address))
	}
}
