package conf

import (
	"time"

	"snaprelay/adapters/link"
	"snaprelay/conf/keys"
)

// The transports.
const (
	ENet   = link.ENet
	WebRTC = link.WebRTC
	Steam  = link.Steam
	GNS    = link.GNS
)

// Endpoint is one side of the relay: the link to the host, or a port for players.
// It holds the settings of every transport, so that Transport alone chooses among them.
// A setting that has no field here is reached through Link and EndpointOf.
type Endpoint struct {
	Transport   string
	Address     string // host:port
	Compression string // ENet's datagram compressor
	Checksum    bool   // ENet's CRC32 on every datagram
	MTU         int    // ENet's largest UDP payload; zero leaves the library's default
	Steam       SteamSettings
	WebRTC      WebRTCSettings

	rest link.Endpoint // with the fields above left zero
}

// SteamSettings describes the Steam-style channel.
type SteamSettings link.SteamSettings

// WebRTCSettings describes a WebRTC endpoint. Paths are absolute.
type WebRTCSettings struct {
	ICEServers       []string
	HandshakeTimeout time.Duration

	// A listener's.
	PublicAddress     string // an IP address, with or without a port
	CertFile, KeyFile string
	Origins           []string
	TokenSecret       Secret
	MaxPending        int
	TesseraRoom       TesseraRoom
	GodotPeer         GodotPeer

	// The upstream's.
	HTTPS bool
	Path  string // under which a reverse proxy serves the listener
	Token Secret
}

// DefaultEndpoint returns the settings in force when a config gives only an address.
func DefaultEndpoint() Endpoint { return EndpointOf(link.Default()) }

// Carrier returns the transport that is on the wire.
func (e Endpoint) Carrier() string { return e.Link().Carrier() }

// Link returns the endpoint as the transports take it.
func (e Endpoint) Link() link.Endpoint {
	l := e.rest
	e.exchange(&l)
	return l
}

// EndpointOf is the reverse of Link.
func EndpointOf(l link.Endpoint) (e Endpoint) {
	e.exchange(&l)
	e.rest = l
	return e
}

// exchange swaps the fields that both types have, so that one list serves both directions.
func (e *Endpoint) exchange(l *link.Endpoint) {
	swap(&e.Transport, &l.Transport)
	swap(&e.Address, &l.Address)
	swap(&e.Compression, &l.Compression)
	swap(&e.Checksum, &l.Checksum)
	swap(&e.MTU, &l.MTU)
	swap((*link.SteamSettings)(&e.Steam), &l.Steam)

	w, lw := &e.WebRTC, &l.WebRTC
	swap(&w.ICEServers, &lw.ICEServers)
	swap(&w.HandshakeTimeout, &lw.HandshakeTimeout)
	swap(&w.PublicAddress, &lw.PublicAddress)
	swap(&w.CertFile, &lw.CertFile)
	swap(&w.KeyFile, &lw.KeyFile)
	swap(&w.Origins, &lw.Origins)
	swap(&w.MaxPending, &lw.MaxPending)
	swap(&w.HTTPS, &lw.HTTPS)
	swap(&w.Path, &lw.Path)
	swap((*keys.Secret)(&w.TokenSecret), &lw.TokenSecret)
	swap((*keys.Secret)(&w.Token), &lw.Token)
	swap((*link.TesseraRoom)(&w.TesseraRoom), &lw.TesseraRoom)
	swap((*link.GodotPeer)(&w.GodotPeer), &lw.GodotPeer)
}

func swap[T any](a, b *T) { *a, *b = *b, *a }
