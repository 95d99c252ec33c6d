// Package transports turns a configured endpoint into a listener or a dialer.
package transports

import (
	"cmp"
	"fmt"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/catalog"
	"snaprelay/adapters/link"
	"snaprelay/conf"
	"snaprelay/web"
)

// sparePeers lets a player beyond the limit connect far enough to be told so, rather than time out.
const sparePeers = 4

// Options is what follows from a link's use and not from its own keys.
type Options = link.Options

// ForPlayers returns the options of one of a relay's listeners.
func ForPlayers(cfg *conf.Config, l conf.Listener, log zerolog.Logger) Options {
	// On a shaped link the relay decides what is dropped. Elsewhere ENet's throttle is all there is.
	shaped := cfg.Game.Name != conf.NoGame || l.Shaping.Rate > 0
	return Options{
		Hold: true, HoldThrottle: shaped, Probe: shaped, Pages: web.Handler(l.Output == conf.Frames),
		MaxPeers: cfg.Limits.Players + sparePeers, MaxMessageBytes: cfg.Limits.MessageBytes,
		Log: log.With().Str("link", "player").Logger(),
	}
}

// ForUpstream returns the options of a link whose other end decides what is sent: a host, or a relay.
func ForUpstream(log zerolog.Logger) Options {
	return Options{HoldThrottle: true, MaxMessageBytes: conf.MaxMessageBytes, Log: log.With().Str("link", "upstream").Logger()}
}

// ForGame returns the options of the port that relay connect offers to a game client.
func ForGame(log zerolog.Logger) Options {
	return Options{Hold: true, HoldThrottle: true, MaxMessageBytes: conf.MaxMessageBytes, Log: log.With().Str("link", "game").Logger()}
}

// Prepare says what this binary or this machine lacks for a config's links.
func Prepare(cfg *conf.Config) error {
	endpoints := []conf.Endpoint{cfg.Upstream}
	for _, l := range cfg.Listen {
		endpoints = append(endpoints, l.Endpoint)
	}
	return PrepareEndpoints(endpoints...)
}

// PrepareEndpoints is Prepare for links that have no config.
func PrepareEndpoints(endpoints ...conf.Endpoint) error {
	for _, t := range catalog.All() {
		var own []link.Endpoint
		for _, e := range endpoints {
			if l := e.Link(); l.Uses(t.Name) {
				own = append(own, l)
			}
		}
		if t.Prepare != nil && len(own) > 0 {
			if err := t.Prepare(own); err != nil {
				return fmt.Errorf("transport %s: %w", t.Name, err)
			}
		}
	}
	return nil
}

// Listen opens an endpoint's port.
func Listen(e conf.Endpoint, o Options) (adapters.Listener, error) {
	carrier, err := carrierOf(e).Listen(e.Link(), o)
	if err != nil {
		return nil, err
	}
	return ListenOver(carrier, e), nil
}

// Dialer returns the dialer of an endpoint.
func Dialer(e conf.Endpoint, o Options) adapters.Dialer {
	return DialOver(carrierOf(e).Dialer(e.Link(), o), e)
}

func carrierOf(e conf.Endpoint) link.Transport {
	return catalog.Find(cmp.Or(e.Carrier(), conf.DefaultEndpoint().Transport))
}

// ListenOver is Listen with the carrier given, such as one in memory.
func ListenOver(carrier adapters.Listener, e conf.Endpoint) adapters.Listener {
	if t := catalog.Find(e.Transport); t.Wraps() {
		return t.ListenOver(carrier, e.Link())
	}
	return carrier
}

// DialOver is Dialer with the carrier given.
func DialOver(carrier adapters.Dialer, e conf.Endpoint) adapters.Dialer {
	if t := catalog.Find(e.Transport); t.Wraps() {
		return t.DialOver(carrier, e.Link())
	}
	return carrier
}
