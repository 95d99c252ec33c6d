package server

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/games"
	"snaprelay/games/outline"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/transports"
	"snaprelay/policy"
)

// offer is what a listener gives a player who joins.
type offer struct {
	conf.Listener
	options pipeline.Options // all but Dial and Log
	welcome tunnel.Welcome
}

func (o offer) framed() bool { return o.Output == conf.Frames }

// newOffers returns one offer for each of the config's listeners.
func newOffers(cfg *conf.Config) ([]offer, error) {
	game, gameSettings, err := cfg.Game.Build()
	if err != nil {
		return nil, err
	}
	offers := make([]offer, len(cfg.Listen))
	for i, l := range cfg.Listen {
		if offers[i], err = newOffer(cfg, l, game, gameSettings); err != nil {
			return nil, err
		}
	}
	return offers, nil
}

// Offer returns the loop's options, but for Dial and Log, and the welcome, that a listener would give a player.
func Offer(cfg *conf.Config, l conf.Listener) (pipeline.Options, tunnel.Welcome, error) {
	game, gameSettings, err := cfg.Game.Build()
	if err != nil {
		return pipeline.Options{}, tunnel.Welcome{}, err
	}
	o, err := newOffer(cfg, l, game, gameSettings)
	o.options.Shaping, o.options.Policy = l.Shaping, l.Policy
	return o.options, o.welcome, err
}

func newOffer(cfg *conf.Config, l conf.Listener, game games.Game, gameSettings json.RawMessage) (o offer, err error) {
	o.Listener = l
	o.options = pipeline.Options{Upstream: "host", Game: game, Limits: cfg.Limits, LocalPing: cfg.LocalPing}
	outlined, outlines := game.(outline.Game)
	if game != nil && o.framed() && (!outlines || outlined.FitsFrames()) {
		o.options.Frames = pipeline.FrameSettings(game, l.Policy)
	}
	o.welcome = tunnel.Welcome{Game: cfg.Game.Name, Settings: gameSettings, Frames: o.options.Frames}
	o.welcome.Motion = outlines && o.framed() && (o.options.Frames == nil || !pipeline.Paces(pipeline.Options{Shaping: l.Shaping, Policy: l.Policy}))
	if o.framed() {
		o.welcome.Bundles = &tunnel.Bundling{
			Probe:        game != nil || l.Shaping.Rate > 0,
			AckEachFrame: slices.ContainsFunc(l.Policy.Rules, func(r policy.Rule) bool { return r.Treatment.MaxProperties > 0 }),
		}
		if o.welcome, err = o.welcome.Compressing(l.MessageCompression, l.Dictionary.Data); err != nil {
			return o, fmt.Errorf("listen on %s: %w", l.Address, err)
		}
	}
	return o, nil
}

func listen(cfg *conf.Config, l conf.Listener, log zerolog.Logger) (adapters.Listener, error) {
	listener, err := transports.Listen(l.Endpoint, transports.ForPlayers(cfg, l, log))
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", l.Address, err)
	}
	return listener, nil
}

func dialer(cfg *conf.Config, source netip.Addr, log zerolog.Logger) adapters.Dialer {
	options := transports.ForUpstream(log)
	options.Source = source
	return transports.Dialer(cfg.Upstream, options)
}
