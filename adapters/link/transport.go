package link

import (
	"net/http"
	"net/netip"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf/keys"
)

// Transport is a line in adapters/catalog. One that is on the wire has Listen and Dialer.
// One that wraps its endpoint's carrier has ListenOver and DialOver.
type Transport struct {
	// Name is the value of the key transport.
	Name string
	// Keys binds the transport's own keys to an endpoint.
	Keys func(*Endpoint, Section) []keys.Key
	// TCPFor says why a listener takes its TCP port as well. Empty: it does not.
	TCPFor string

	// Schemes are the ways to name a relay by URL, and URLForms shows them to one who got it wrong.
	Schemes  []Scheme
	URLForms string
	// URL names an endpoint without its settings. Nil means NAME://HOST:PORT.
	URL func(Endpoint) string

	// Prepare, if set, finds what the endpoints of a process need of the binary and the machine, or says what is missing.
	Prepare func([]Endpoint) error

	Listen func(Endpoint, Options) (adapters.Listener, error)
	Dialer func(Endpoint, Options) adapters.Dialer

	ListenOver func(carrier adapters.Listener, e Endpoint) adapters.Listener
	DialOver   func(carrier adapters.Dialer, e Endpoint) adapters.Dialer
}

// Wraps reports whether the transport needs a carrier.
func (t Transport) Wraps() bool { return t.ListenOver != nil }

// Section is the place in a config where an endpoint is written.
type Section struct {
	Document *keys.Document
	// Listener is false for the upstream.
	Listener bool
	// WebBuilds are the keys with which games let their own web builds into a listener.
	WebBuilds []keys.Key
}

// Scheme is one way to name a relay by URL.
type Scheme struct {
	Name        string
	DefaultPort string
	// Implies holds the keys that the scheme itself sets.
	Implies map[string]string
	// Path says that the URL may have one, which sets the key path.
	Path bool
	// Query lists the keys that the URL may set, beside those of the default carrier.
	// None may name a file or another server, since a player may take the URL from anyone.
	Query []string
}

// Options is what follows from a link's use and not from its own keys. The zero value suits a stock game.
type Options struct {
	// HoldThrottle stops ENet from discarding unreliable messages when delay rises.
	HoldThrottle bool
	// Probe has the link measure its path, for a shaper that follows it.
	Probe bool
	// Hold lets a listener accept a connection before it answers the handshake. See adapters.Negotiator.
	Hold bool
	// Detect has a link find out the other end's compression and checksum, whatever its keys say.
	Detect bool
	// ToRelay says that the process is a player's end, so that whatever it dials is a relay.
	ToRelay bool
	// Pages is what a listener that speaks HTTP serves to browsers.
	Pages http.Handler
	// MaxPeers and MaxMessageBytes are the transport's defaults when zero.
	MaxPeers, MaxMessageBytes int
	// Via makes a dialer send its datagrams to a proxy, such as an emulated link.
	Via netip.AddrPort
	// Source, if valid, is the address that an ENet dialer sends from.
	Source netip.Addr
	Log    zerolog.Logger
}
