// Package link holds the settings of an endpoint, and what a transport offers so that a config can name it.
package link

import (
	"time"

	"snaprelay/conf/keys"
)

// The transports.
const (
	ENet   = "enet"
	WebRTC = "webrtc"
	Steam  = "steam"
	GNS    = "gns"
)

// Endpoint is one side of the relay: the link to the host, or a port for players.
// It holds the settings of every transport, so that Transport alone chooses among them.
type Endpoint struct {
	Transport   string
	Address     string // host:port
	Compression string // ENet's datagram compressor: none, range, fastlz, zlib or zstd
	Checksum    bool   // ENet's CRC32 on every datagram
	MTU         int    // ENet's largest UDP payload; zero leaves the library's default
	// Timeout is the silence that ends a connection.
	Timeout time.Duration
	ENet    ENetSettings
	Steam   SteamSettings
	GNS     GNSSettings
	WebRTC  WebRTCSettings
}

// ENetSettings holds the rest of an ENet link's keys.
type ENetSettings struct {
	Dialect string // auto, stock, csharp or zpl
	TLS     TLS
	// Queries has a listener pass the datagrams that are not ENet to the host.
	Queries bool
}

// TLS describes DTLS on an ENet link. The zero value is off.
type TLS struct {
	// CertFile and KeyFile, in PEM, switch it on for a listener.
	CertFile, KeyFile string

	// On switches it on for a dialer, which the rest is for.
	On          bool
	CAFile      string // the certificates to trust, in place of the system's
	ServerName  string // to find in the certificate; empty: the host that is dialed
	Fingerprint string // the SHA-256 of the one certificate to accept, in hex
	Insecure    bool   // accept any certificate, unless there is a Fingerprint
}

// GNSSettings holds what GameNetworkingSockets needs beside the SteamSettings.
type GNSSettings struct {
	Library string // an absolute path; empty: the one that is loaded, or else the system's
}

// SteamSettings describes the Steam-style channel, and how GameNetworkingSockets sends.
type SteamSettings struct {
	Carrier    string // the transport underneath: ENet or WebRTC
	SendRate   int    // bytes a second
	SendBuffer int
	Nagle      time.Duration
}

// WebRTCSettings describes a WebRTC endpoint. Paths are absolute.
type WebRTCSettings struct {
	ICEServers       []string
	HandshakeTimeout time.Duration

	// A listener's.
	PublicAddress     string // an IP address, with or without a port
	CertFile, KeyFile string
	Origins           []string
	TokenSecret       keys.Secret
	MaxPending        int
	TesseraRoom       TesseraRoom
	GodotPeer         GodotPeer

	// The upstream's.
	HTTPS bool
	Path  string // under which a reverse proxy serves the listener
	Token keys.Secret
}

// Default returns the settings in force when a config gives only an address.
func Default() Endpoint {
	return Endpoint{
		Transport:   ENet,
		Compression: "none",
		Timeout:     30 * time.Second,
		ENet:        ENetSettings{Dialect: "auto"},
		Steam:       SteamSettings{Carrier: ENet, SendRate: 256 << 10, SendBuffer: 512 << 10, Nagle: 5 * time.Millisecond},
		WebRTC:      WebRTCSettings{MaxPending: 64, HandshakeTimeout: 10 * time.Second},
	}
}

// Carrier returns the transport that is on the wire.
func (e Endpoint) Carrier() string {
	if e.Transport == Steam {
		return e.Steam.Carrier
	}
	return e.Transport
}

// Uses reports whether a transport is the endpoint's own, or its carrier.
func (e Endpoint) Uses(transport string) bool {
	return e.Transport == transport || e.Carrier() == transport
}
