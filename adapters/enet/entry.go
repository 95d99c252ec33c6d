package enet

import (
	"errors"

	"snaprelay/adapters"
	"snaprelay/adapters/link"
	"snaprelay/conf/keys"
)

// Entry is the transport's line in adapters/catalog.
var Entry = link.Transport{
	Name:     link.ENet,
	Keys:     configKeys,
	Schemes:  []link.Scheme{{Name: "enet", Query: []string{"compression", "checksum", "mtu"}}},
	URLForms: "enet://HOST:PORT",
	Listen: func(e link.Endpoint, o link.Options) (adapters.Listener, error) {
		return Listen(e.Address, optionsOf(e, o))
	},
	Dialer: func(e link.Endpoint, o link.Options) adapters.Dialer {
		if o.Via.IsValid() {
			e.Address = o.Via.String()
		}
		return Dialer(e.Address, optionsOf(e, o))
	},
}

func configKeys(e *link.Endpoint, _ link.Section) []keys.Key {
	const minMTU, maxMTU = 576, 4096 // ENet's own bounds
	return []keys.Key{
		keys.Value("compression", &e.Compression, compressionName),
		keys.Value("checksum", &e.Checksum, keys.Boolean),
		keys.Value("mtu", &e.MTU, keys.Size(minMTU, maxMTU).OrZero("default")),
	}
}

func optionsOf(e link.Endpoint, o link.Options) Options {
	return Options{
		Compression: e.Compression, Checksum: e.Checksum, MTU: e.MTU,
		HoldThrottle: o.HoldThrottle, Probe: o.Probe, MaxPeers: o.MaxPeers, MaxMessageBytes: o.MaxMessageBytes, Source: o.Source, Log: o.Log,
	}
}

var codecNames = keys.OneOf("none", "range", "zlib", "zstd")

var compressionName = keys.Syntax[string]{Expected: codecNames.Expected, Parse: func(text string) (string, error) {
	if keys.Fold(text) == "fastlz" {
		return "", errors.New("is not supported: the relay has no FastLZ codec; set the game and the relay to " + codecNames.Expected)
	}
	return codecNames.Parse(text)
}, Format: codecNames.Format}
