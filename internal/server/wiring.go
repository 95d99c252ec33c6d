package server

import (
	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/games"
	"snaprelay/games/tessera"
	"snaprelay/internal/libenet"
)

// sparePeers lets a player beyond the limit connect far enough to be told so, rather than time out.
const sparePeers = 4

func game(g conf.Game) games.Game {
	if g.Name == "tessera" {
		return tessera.Game{
			QuantizedBody: g.QuantizedBody,
			NewCoder:      func() tessera.Coder { return libenet.NewRangeCoder() },
		}
	}
	return nil
}

func listen(cfg *conf.Config, l conf.Listener, log zerolog.Logger) (adapters.Listener, error) {
	options := enetOptions(l.Endpoint, log.With().Str("link", "player").Logger())
	// On a shaped link the relay decides what is dropped. Elsewhere ENet's throttle is all there is.
	options.HoldThrottle = game(cfg.Game) != nil || l.Shaping.Rate > 0
	options.MaxPeers = cfg.Limits.Players + sparePeers
	options.MaxMessageBytes = cfg.Limits.MessageBytes
	return enet.Listen(l.Address, options)
}

func dialer(cfg *conf.Config, log zerolog.Logger) adapters.Dialer {
	options := enetOptions(cfg.Upstream, log.With().Str("link", "upstream").Logger())
	options.HoldThrottle = true
	return enet.Dialer(cfg.Upstream.Address, options)
}

func enetOptions(e conf.Endpoint, log zerolog.Logger) enet.Options {
	return enet.Options{Compression: e.Compression, Checksum: e.Checksum, MTU: e.MTU, Log: log}
}
