package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/frame"
	"snaprelay/games"
	"snaprelay/games/tessera"
	"snaprelay/internal/libenet"
	"snaprelay/internal/pipeline"
	"snaprelay/internal/transports"
	"snaprelay/internal/tunnel"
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
	game, gameSettings, err := buildGame(cfg.Game)
	if err != nil {
		return nil, err
	}
	offers := make([]offer, len(cfg.Listen))
	for i, l := range cfg.Listen {
		o := &offers[i]
		o.Listener = l
		o.options = pipeline.Options{Upstream: "host", Game: game, Frames: frameSettings(game, l), Limits: cfg.Limits}
		o.welcome = tunnel.Welcome{Game: cfg.Game.Name, Settings: gameSettings, Frames: o.options.Frames}
		if o.framed() {
			if o.welcome, err = o.welcome.Compressing(l.MessageCompression, l.Dictionary.Data); err != nil {
				return nil, fmt.Errorf("listen on %s: %w", l.Address, err)
			}
		}
	}
	return offers, nil
}

// buildGame returns nil for a config that passes everything through.
func buildGame(g conf.Game) (games.Game, json.RawMessage, error) {
	game, settings, err := g.Build()
	if _, ok := game.(tessera.Game); ok {
		game = tessera.Game{
			QuantizedBody: g.QuantizedBody,
			PlainParts:    g.PlainParts,
			NewCoder:      func() tessera.Coder { return libenet.NewRangeCoder() },
		}
	}
	return game, settings, err
}

// frameSettings returns nil unless a listener sends a game's state in frames.
func frameSettings(game games.Game, l conf.Listener) *frame.Settings {
	if game == nil || l.Output != conf.Frames {
		return nil
	}
	d, scale := game.Describe(), pipeline.ScaleOf(game)
	return &frame.Settings{
		Tolerance:  l.Policy.ToleranceIn(scale),
		TickRate:   int(d.TickRate),
		Gravity:    d.Up.Scale(-d.Gravity),
		LongestGap: l.Policy.LongestGap(),
		Inactivity: cmp.Or(l.Policy.Inactivity, frame.InactivityFor(l.Policy.LongestInterval(scale, 0))),
	}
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
