// Package transports turns a configured endpoint into a listener or a dialer.
// A new transport is wired in here and nowhere else.
package transports

import (
	"net/netip"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/adapters/steam"
	"snaprelay/conf"
)

// sparePeers lets a player beyond the limit connect far enough to be told so, rather than time out.
const sparePeers = 4

// Options is what follows from a link's use and not from its own keys. The zero value suits a stock game.
type Options struct {
	// HoldThrottle stops ENet from discarding unreliable messages when delay rises.
	HoldThrottle bool
	// Probe has the link measure its path, for a shaper that follows it.
	Probe bool
	// Frames tells browsers that the listener's output is frames.
	Frames bool
	// MaxPeers and MaxMessageBytes are the transport's defaults when zero.
	MaxPeers, MaxMessageBytes int
	// Via makes a dialer send its datagrams to a proxy, such as an emulated link.
	Via netip.AddrPort
	// Source, if valid, is the address that an ENet dialer sends from.
	Source netip.Addr
	Log    zerolog.Logger
}

// ForPlayers returns the options of one of a relay's listeners.
func ForPlayers(cfg *conf.Config, l conf.Listener, log zerolog.Logger) Options {
	// On a shaped link the relay decides what is dropped. Elsewhere ENet's throttle is all there is.
	shaped := cfg.Game.Name != conf.NoGame || l.Shaping.Rate > 0
	return Options{
		HoldThrottle: shaped, Probe: shaped, Frames: l.Output == conf.Frames,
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
	return Options{HoldThrottle: true, MaxMessageBytes: conf.MaxMessageBytes, Log: log.With().Str("link", "game").Logger()}
}

// Listen opens an endpoint's port.
func Listen(e conf.Endpoint, o Options) (adapters.Listener, error) {
	listen := listenENet
	if e.Carrier() == conf.WebRTC {
		listen = listenWebRTC
	}
	carrier, err := listen(e, o)
	if err != nil {
		return nil, err
	}
	return ListenOver(carrier, e), nil
}

// Dialer returns the dialer of an endpoint.
func Dialer(e conf.Endpoint, o Options) adapters.Dialer {
	if e.Carrier() == conf.WebRTC {
		return DialOver(dialWebRTC(e, o), e)
	}
	if o.Via.IsValid() {
		e.Address = o.Via.String()
	}
	return DialOver(enet.Dialer(e.Address, enetOptions(e, o)), e)
}

// ListenOver is Listen with the carrier given, such as one in memory.
func ListenOver(carrier adapters.Listener, e conf.Endpoint) adapters.Listener {
	if e.Transport == conf.Steam {
		return steam.Listen(carrier, steamOptions(e.Steam))
	}
	return carrier
}

// DialOver is Dialer with the carrier given.
func DialOver(carrier adapters.Dialer, e conf.Endpoint) adapters.Dialer {
	if e.Transport == conf.Steam {
		return steam.Dialer(carrier, steamOptions(e.Steam))
	}
	return carrier
}

func listenENet(e conf.Endpoint, o Options) (adapters.Listener, error) {
	return enet.Listen(e.Address, enetOptions(e, o))
}

func enetOptions(e conf.Endpoint, o Options) enet.Options {
	return enet.Options{
		Compression: e.Compression, Checksum: e.Checksum, MTU: e.MTU,
		HoldThrottle: o.HoldThrottle, Probe: o.Probe, MaxPeers: o.MaxPeers, MaxMessageBytes: o.MaxMessageBytes, Source: o.Source, Log: o.Log,
	}
}

func steamOptions(s conf.SteamSettings) steam.Options {
	if s.Nagle == 0 {
		s.Nagle = -1 // the adapter takes zero for its default
	}
	return steam.Options{SendRate: s.SendRate, SendBuffer: s.SendBuffer, Nagle: s.Nagle}
}
