package conf

import (
	"fmt"
	"time"

	"snaprelay/conf/keys"
)

// The transports.
const (
	ENet   = "enet"
	WebRTC = "webrtc"
	Steam  = "steam"
)

// Endpoint is one side of the relay: the link to the host, or a port for players.
// It holds the settings of every transport, so that Transport alone chooses among them.
type Endpoint struct {
	Transport   string
	Address     string // host:port
	Compression string // ENet's datagram compressor: none, range, zlib or zstd
	Checksum    bool   // ENet's CRC32 on every datagram
	MTU         int    // ENet's largest UDP payload; zero leaves the library's default
	Steam       SteamSettings
	WebRTC      WebRTCSettings
}

// SteamSettings describes the Steam-style channel.
type SteamSettings struct {
	Carrier    string // the transport underneath: ENet or WebRTC
	SendRate   int    // bytes a second
	SendBuffer int
	Nagle      time.Duration
}

// DefaultEndpoint returns the settings in force when a config gives only an address.
func DefaultEndpoint() Endpoint {
	return Endpoint{
		Transport:   ENet,
		Compression: "none",
		Steam:       SteamSettings{Carrier: ENet, SendRate: 256 << 10, SendBuffer: 512 << 10, Nagle: 5 * time.Millisecond},
		WebRTC:      WebRTCSettings{MaxPending: 64, HandshakeTimeout: 10 * time.Second},
	}
}

// Carrier returns the transport that is on the wire: ENet or WebRTC.
func (e Endpoint) Carrier() string {
	if e.Transport == Steam {
		return e.Steam.Carrier
	}
	return e.Transport
}

func (e Endpoint) uses(transport string) bool {
	return e.Transport == transport || e.Carrier() == transport
}

func (s *schema) upstreamKeys(e *Endpoint) []keys.Key {
	return s.endpointKeys(e, hostAddress, s.webrtcDialerKeys(e))
}

func (s *schema) listenerKeys(e *Endpoint) []keys.Key {
	return s.endpointKeys(e, listenAddress, s.webrtcListenerKeys(e))
}

func (s *schema) endpointKeys(e *Endpoint, address keys.Syntax[string], webrtc []keys.Key) []keys.Key {
	own := []keys.Key{
		keys.Value("transport", &e.Transport, keys.OneOf(ENet, WebRTC, Steam)),
		keys.Value("address", &e.Address, address).Required("expected " + address.Expected),
	}
	// The carrier comes first, since it decides which other keys apply. The bounds are Steam's own.
	own = append(own, s.onlyFor(e, Steam,
		keys.Value("carrier", &e.Steam.Carrier, keys.OneOf(ENet, WebRTC)),
		keys.Value("send_rate", &e.Steam.SendRate, sendRate),
		keys.Value("send_buffer", &e.Steam.SendBuffer, keys.Size(4<<10, 256<<20)),
		keys.Value("nagle", &e.Steam.Nagle, keys.Duration(time.Microsecond, 20*time.Millisecond).OrZero("off")),
	)...)
	own = append(own, s.onlyFor(e, ENet,
		keys.Value("compression", &e.Compression, compression),
		keys.Value("checksum", &e.Checksum, keys.Boolean),
		keys.Value("mtu", &e.MTU, keys.Size(minMTU, maxMTU).OrZero("default")),
	)...)
	return append(own, s.onlyFor(e, WebRTC, webrtc...)...)
}

// onlyFor marks keys that one transport alone uses. Under another they are valid, and give a warning.
func (s *schema) onlyFor(e *Endpoint, transport string, own ...keys.Key) []keys.Key {
	for i, k := range own {
		own[i] = k.ShownIf(e.uses(transport)).Checked(func(n *keys.Node) {
			if e.uses(transport) {
				return
			}
			actual := e.Transport
			if actual == Steam {
				actual = fmt.Sprintf("%s over %s", Steam, e.Carrier())
			}
			s.unused = append(s.unused, n.Problem("has no effect: it is a setting of %s, and the transport is %s", transport, actual))
		})
	}
	return own
}
