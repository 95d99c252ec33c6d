package steam

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/link"
	"snaprelay/conf/keys"
)

// Entry is the transport's line in adapters/catalog.
var Entry = link.Transport{
	Name:     link.Steam,
	Keys:     configKeys,
	Schemes:  []link.Scheme{{Name: "steam", Query: []string{"carrier", "token", "send_rate", "send_buffer", "nagle"}}},
	URLForms: "steam://HOST:PORT",
	ListenOver: func(carrier adapters.Listener, e link.Endpoint) adapters.Listener {
		return Listen(carrier, optionsOf(e.Steam))
	},
	DialOver: func(carrier adapters.Dialer, e link.Endpoint) adapters.Dialer {
		return Dialer(carrier, optionsOf(e.Steam))
	},
}

// configKeys have Steam's own bounds.
func configKeys(e *link.Endpoint, _ link.Section) []keys.Key {
	return []keys.Key{
		keys.Value("carrier", &e.Steam.Carrier, keys.OneOf(link.ENet, link.WebRTC)),
		keys.Value("send_rate", &e.Steam.SendRate, keys.Rate(1<<10, 100<<20)),
		keys.Value("send_buffer", &e.Steam.SendBuffer, keys.Size(4<<10, 256<<20)),
		keys.Value("nagle", &e.Steam.Nagle, keys.Duration(time.Microsecond, 20*time.Millisecond).OrZero("off")),
	}
}

func optionsOf(s link.SteamSettings) Options {
	if s.Nagle == 0 {
		s.Nagle = -1 // Options takes zero for its default
	}
	return Options{SendRate: s.SendRate, SendBuffer: s.SendBuffer, Nagle: s.Nagle}
}
