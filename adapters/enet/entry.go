package enet

import (
	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/adapters/link"
	"snaprelay/conf/keys"
)

// Entry is the transport's line in adapters/catalog.
var Entry = link.Transport{
	Name:     link.ENet,
	Keys:     configKeys,
	Schemes:  []link.Scheme{{Name: "enet", Query: []string{"compression", "checksum", "dialect", "mtu", "tls", "tls_server_name", "tls_fingerprint", "tls_insecure"}}},
	URLForms: "enet://HOST:PORT",
	Listen: func(e link.Endpoint, o link.Options) (adapters.Listener, error) {
		return Listen(e.Address, optionsOf(e, o))
	},
	Dialer: func(e link.Endpoint, o link.Options) adapters.Dialer {
		options := optionsOf(e, o).expecting(e.Address)
		if o.Via.IsValid() {
			e.Address = o.Via.String()
		}
		return Dialer(e.Address, options)
	},
}

func configKeys(e *link.Endpoint, s link.Section) []keys.Key {
	own := []keys.Key{
		keys.Value("compression", &e.Compression, keys.OneOf(wire.CodecNames...)),
		keys.Value("checksum", &e.Checksum, keys.Boolean),
		keys.Value("dialect", &e.ENet.Dialect, keys.OneOf(dialectChoices...)),
		keys.Value("mtu", &e.MTU, keys.Size(wire.MinMTU, wire.MaxMTU).OrZero("default")),
	}
	if s.Listener {
		own = append(own, keys.Value("queries", &e.ENet.Queries, keys.Boolean))
	}
	return append(own, tlsKeys(e, s)...)
}

func optionsOf(e link.Endpoint, o link.Options) Options {
	return Options{
		Compression: e.Compression, Checksum: e.Checksum, MTU: e.MTU, Dialect: e.ENet.Dialect, Timeout: e.Timeout, Hold: o.Hold, Detect: o.Detect,
		HoldThrottle: o.HoldThrottle, Probe: o.Probe, MaxPeers: o.MaxPeers, MaxMessageBytes: o.MaxMessageBytes, Source: o.Source, Log: o.Log,
		TLS: e.ENet.TLS,
	}
}
