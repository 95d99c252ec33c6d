// Package webrtc carries messages over WebRTC data channels, on pion.
//
// A listener takes offers over HTTP, and serves all its peers from one UDP port
// as an ICE-lite agent. docs/formats/webrtc.md describes what travels.
package webrtc

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/pion/stun/v4"
	pion "github.com/pion/webrtc/v4"
	"github.com/rs/zerolog"

	"snaprelay/adapters/internal/udp"
	"snaprelay/adapters/link"
	"snaprelay/adapters/webrtc/dialect"
)

const (
	defaultMaxPeers         = 1024
	defaultMaxPending       = 64
	defaultMaxMessageBytes  = 4 << 20
	defaultHandshakeTimeout = 10 * time.Second
	shortestTimeout         = 100 * time.Millisecond

	// largestMessage is the most that Send takes, as on ENet.
	largestMessage = 32 << 20
)

// Options configures a listener or a dialer. The zero value is usable.
type Options struct {
	// PublicAddress is what a listener tells players to send UDP to: an IP, or
	// IP:port if the port is remapped. Empty means the address that the offer arrived on.
	PublicAddress string
	// CertFile and KeyFile make a listener serve HTTPS. A dialer given a
	// CertFile trusts the certificates in it in place of the system's.
	CertFile, KeyFile string
	// Origins lists the pages that may join beside the listener's own, such as
	// "https://game.example". "*" allows all.
	Origins []string
	// TokenSecret makes a listener demand a token from MintToken.
	TokenSecret []byte
	// Token is what a dialer presents. Empty means the URL's token parameter.
	Token string
	// ICEServers are URLs such as "stun:host:3478" or "turn:user:password@host:3478".
	// A dialer uses them. A listener only names them to clients that ask.
	ICEServers []string
	// Via makes a dialer send UDP to this address, whatever the listener advertises.
	Via netip.AddrPort
	// MaxPeers is how many connections a listener holds, pending ones included. Zero means 1024.
	MaxPeers int
	// MaxPending is how many handshakes may be unfinished at once. Zero means 64.
	MaxPending int
	// MaxMessageBytes is the largest message to receive, at most 32 MiB. A
	// larger one ends its connection. Zero means 4 MiB.
	MaxMessageBytes int
	// HandshakeTimeout bounds the time from an offer to open channels. Zero means 10 s.
	HandshakeTimeout time.Duration
	// Timeout is how long the other end may send nothing, keepalives included. Zero means 30 s.
	Timeout time.Duration
	// Probe fills in Stats.Probes.
	Probe bool
	// Dialects makes a listener also take games' own web builds.
	Dialects []dialect.Dialect
	// Tessera and Godot are shorthand: each adds one dialect.
	Tessera *TesseraRoom
	Godot   *GodotPeer
	// Pages serves every GET that is not signalling.
	Pages http.Handler
	// Log receives warnings, each kind at most once in ten seconds.
	Log zerolog.Logger
}

// complete checks the options that both ends use, and fills in the defaults.
func (o Options) complete() (Options, error) {
	o.MaxPeers = cmp.Or(o.MaxPeers, defaultMaxPeers)
	o.MaxPending = cmp.Or(o.MaxPending, defaultMaxPending)
	o.MaxMessageBytes = cmp.Or(o.MaxMessageBytes, defaultMaxMessageBytes)
	o.HandshakeTimeout = cmp.Or(o.HandshakeTimeout, defaultHandshakeTimeout)
	o.Timeout = cmp.Or(o.Timeout, link.Default().Timeout)
	switch {
	case o.Timeout < shortestTimeout:
		return o, fmt.Errorf("timeout %v is less than %v", o.Timeout, shortestTimeout)
	case o.MaxPeers < 0:
		return o, fmt.Errorf("peer limit %d is negative", o.MaxPeers)
	case o.MaxPending < 0:
		return o, fmt.Errorf("pending handshake limit %d is negative", o.MaxPending)
	case o.HandshakeTimeout < 0:
		return o, fmt.Errorf("handshake timeout %v is negative", o.HandshakeTimeout)
	case o.MaxMessageBytes < 1 || o.MaxMessageBytes > largestMessage:
		return o, fmt.Errorf("message size limit %d is outside 1 to %d", o.MaxMessageBytes, largestMessage)
	}
	return o, nil
}

// publicAddress returns the zero address if none is set, and port 0 if no port is.
func (o Options) publicAddress() (netip.AddrPort, error) {
	if o.PublicAddress == "" {
		return netip.AddrPort{}, nil
	}
	address, err := netip.ParseAddrPort(o.PublicAddress)
	if ip, ipErr := netip.ParseAddr(o.PublicAddress); ipErr == nil {
		address, err = netip.AddrPortFrom(ip, 0), nil
	}
	if err != nil || address.Addr().IsUnspecified() {
		return address, fmt.Errorf("public address %q is not an IP or IP:port that players can send to", o.PublicAddress)
	}
	return udp.Unmapped(address), nil
}

func (o Options) checkOrigins() error {
	for _, origin := range o.Origins {
		u, err := url.Parse(origin)
		if origin != "*" && (err != nil || u.Host == "" || strings.Contains(u.Host, "*") || !strings.EqualFold(origin, u.Scheme+"://"+u.Host)) {
			return fmt.Errorf("origin %q is neither * nor of the form https://host or https://host:port", origin)
		}
	}
	return nil
}

func (o Options) iceServers() ([]pion.ICEServer, error) {
	servers := []pion.ICEServer{}
	for i, text := range o.ICEServers {
		var server pion.ICEServer
		if at := strings.LastIndexByte(text, '@'); at >= 0 {
			scheme, login, _ := strings.Cut(text[:at], ":")
			server.Username, server.Credential, _ = strings.Cut(login, ":")
			text = scheme + ":" + text[at+1:]
		}
		uri, err := stun.ParseURI(text)
		if err == nil && server.Username == "" && (uri.Scheme == stun.SchemeTypeTURN || uri.Scheme == stun.SchemeTypeTURNS) {
			err = errors.New("write it as turn:user:password@host:port")
		}
		if err != nil {
			return nil, fmt.Errorf("ICE server %d: %w", i+1, err)
		}
		server.URLs = []string{text}
		servers = append(servers, server)
	}
	return servers, nil
}
