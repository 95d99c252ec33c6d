package server

import (
	"cmp"
	"encoding/json"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/frame"
	"snaprelay/games"
	"snaprelay/games/tessera"
	"snaprelay/internal/libenet"
	"snaprelay/internal/pipeline"
	"snaprelay/internal/transports"
)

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
	return transports.Listen(l.Endpoint, transports.ForPlayers(cfg, l, log))
}

func dialer(cfg *conf.Config, log zerolog.Logger) adapters.Dialer {
	return transports.Dialer(cfg.Upstream, transports.ForUpstream(log))
}
