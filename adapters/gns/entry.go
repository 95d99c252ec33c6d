// Package gns is the transport of Valve's open-source GameNetworkingSockets, through the real library.
// A program that uses it imports adapters/gns/system too.
//
// With a stock peer nothing is added on the wire: a channel is a lane, and a message is Reliable or Unsequenced.
// With the player's end of a relay, a header supplies the rest of what adapters.Conn promises.
package gns

import (
	"slices"

	"snaprelay/adapters"
	"snaprelay/adapters/gns/internal/native"
	"snaprelay/adapters/link"
	"snaprelay/adapters/steam"
	"snaprelay/conf/keys"
)

// Entry is the transport's line in adapters/catalog.
var Entry = link.Transport{
	Name:     link.GNS,
	Keys:     configKeys,
	Schemes:  []link.Scheme{{Name: "gns", Query: []string{"send_rate", "send_buffer", "nagle"}}},
	URLForms: "gns://HOST:PORT",
	Prepare:  prepare,
	Listen:   listen,
	Dialer:   dialer,
}

// configKeys are those of the library's model, which has no library and needs a carrier.
func configKeys(e *link.Endpoint, s link.Section) []keys.Key {
	sending := slices.DeleteFunc(steam.Entry.Keys(e, s), func(k keys.Key) bool { return k.Name == "carrier" })
	return append(sending, keys.UnlessZero("library", &e.GNS.Library, s.Document.Path()))
}

// prepare loads the libraries that are named first, so that one name serves every link.
func prepare(endpoints []link.Endpoint) error {
	for _, e := range endpoints {
		if e.GNS.Library != "" {
			if _, err := load(e.GNS.Library); err != nil {
				return err
			}
		}
	}
	_, err := load("")
	return err
}

// settings is what a connection needs of its endpoint.
type settings struct {
	link.SteamSettings
	maxMessage int // to receive; zero: the library's limit
}

func settingsOf(e link.Endpoint, o link.Options) settings {
	return settings{e.Steam, o.MaxMessageBytes}
}

// optionsOf leaves the handshake without a timeout to speak of, since whoever holds it has one.
func (g *engine) optionsOf(e link.Endpoint) []native.Option {
	const hour = 3600_000
	return []native.Option{
		native.OnStatus(g.onStatus),
		native.Number(native.SendRateMin, e.Steam.SendRate),
		native.Number(native.SendRateMax, e.Steam.SendRate),
		native.Number(native.SendBufferSize, e.Steam.SendBuffer),
		native.Number(native.NagleTime, e.Steam.Nagle.Microseconds()),
		native.Number(native.TimeoutInitial, hour),
		native.Number(native.TimeoutConnected, e.Timeout.Milliseconds()),
	}
}

var _ adapters.Negotiator = (*conn)(nil)
