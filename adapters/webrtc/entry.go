package webrtc

import (
	"snaprelay/adapters"
	"snaprelay/adapters/link"
)

// Entry is the transport's line in adapters/catalog.
var Entry = link.Transport{
	Name:   link.WebRTC,
	Keys:   configKeys,
	TCPFor: "WebRTC signalling",
	Schemes: []link.Scheme{
		{Name: "http", DefaultPort: "80", Path: true, Query: []string{"token"}},
		{Name: "https", DefaultPort: "443", Path: true, Query: []string{"token"}, Implies: map[string]string{"tls": "true"}},
	},
	URLForms: "http://HOST:PORT or https://HOST:PORT for WebRTC",
	URL:      signallingURL,
	Listen:   listenOn,
	Dialer:   dialerOf,
}

func listenOn(e link.Endpoint, o link.Options) (adapters.Listener, error) {
	w := e.WebRTC
	return Listen(e.Address, Options{
		PublicAddress: w.PublicAddress, CertFile: w.CertFile, KeyFile: w.KeyFile,
		Origins: w.Origins, TokenSecret: []byte(w.TokenSecret.Value), ICEServers: w.ICEServers,
		MaxPending: w.MaxPending, HandshakeTimeout: w.HandshakeTimeout, Timeout: e.Timeout,
		MaxPeers: o.MaxPeers, MaxMessageBytes: o.MaxMessageBytes, Probe: o.Probe, Pages: o.Pages, Log: o.Log,
	}.withWebBuilds(w))
}

func dialerOf(e link.Endpoint, o link.Options) adapters.Dialer {
	return Dialer(signallingURL(e), Options{
		Token: e.WebRTC.Token.Value, ICEServers: e.WebRTC.ICEServers, Timeout: e.Timeout,
		Via: o.Via, MaxMessageBytes: o.MaxMessageBytes, Probe: o.Probe, Log: o.Log,
	})
}

func signallingURL(e link.Endpoint) string {
	if e.WebRTC.HTTPS {
		return "https://" + e.Address + e.WebRTC.Path
	}
	return "http://" + e.Address + e.WebRTC.Path
}
