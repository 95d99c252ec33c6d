package server

import (
	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/games"
	"snaprelay/games/tessera"
	"snaprelay/internal/libenet"
	"snaprelay/internal/transports"
)

func game(g conf.Game) games.Game {
	if g.Name == "tessera" {
		return tessera.Game{
			QuantizedBody: g.QuantizedBody,
			PlainParts:    g.PlainParts,
			NewCoder:      func() tessera.Coder { return libenet.NewRangeCoder() },
		}
	}
	return nil
}

func listen(cfg *conf.Config, l conf.Listener, log zerolog.Logger) (adapters.Listener, error) {
	return transports.Listen(l.Endpoint, transports.ForPlayers(cfg, l, log))
}

func dialer(cfg *conf.Config, log zerolog.Logger) adapters.Dialer {
	return transports.Dialer(cfg.Upstream, transports.ForUpstream(log))
}
