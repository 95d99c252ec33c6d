package webrtc

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"

	"snaprelay/adapters/internal/certs"
	"snaprelay/adapters/link"
	"snaprelay/conf/keys"
)

const (
	maxOrigins    = 64
	maxICEServers = 8
	mostPending   = 4000
)

func configKeys(e *link.Endpoint, s link.Section) []keys.Key {
	if s.Listener {
		return listenerKeys(e, s)
	}
	return dialerKeys(e, s)
}

func dialerKeys(e *link.Endpoint, s link.Section) []keys.Key {
	w := &e.WebRTC
	own := []keys.Key{keys.Value("tls", &w.HTTPS, keys.Boolean), keys.Value("path", &w.Path, urlPath).ShownIf(w.Path != "")}
	own = append(own, s.Document.SecretKeys(func() bool { return e.Uses(link.WebRTC) }, "token", &w.Token, 1)...)
	return append(own, keys.Values("ice_servers", &w.ICEServers, maxICEServers, iceServer))
}

func listenerKeys(e *link.Endpoint, s link.Section) []keys.Key {
	w := &e.WebRTC
	own := []keys.Key{
		keys.Value("public_address", &w.PublicAddress, publicAddress.OrZero("none")),
		certs.Key(s.Document, func() bool { return e.Uses(link.WebRTC) }, &w.CertFile, &w.KeyFile),
		keys.Values("origins", &w.Origins, maxOrigins, origin),
	}
	own = append(own, s.Document.SecretKeys(func() bool { return e.Uses(link.WebRTC) }, "token_secret", &w.TokenSecret, keys.MinSecretBytes)...)
	own = append(own, keys.Values("ice_servers", &w.ICEServers, maxICEServers, iceServer))
	own = append(own, s.WebBuilds...)
	return append(own,
		keys.Value("max_pending", &w.MaxPending, keys.Whole[int]("handshakes", 1, mostPending)),
		keys.Value("handshake_timeout", &w.HandshakeTimeout, keys.Duration(100*time.Millisecond, 5*time.Minute)),
	)
}

const expectedPath = "a URL's path, such as /relay"

var urlPath = keys.Syntax[string]{Expected: expectedPath, Parse: func(text string) (string, error) {
	if u, err := url.Parse(text); err != nil || !strings.HasPrefix(text, "/") || u.EscapedPath() != text {
		return "", errors.New("is not " + expectedPath)
	}
	return strings.TrimRight(text, "/"), nil
}, Format: keys.Quoted}

const expectedPublic = "an IPv4 address or an IPv6 one, such as 203.0.113.7, 203.0.113.7:7779 or 2001:db8::7"

var publicAddress = keys.Syntax[string]{Expected: expectedPublic, Parse: func(text string) (string, error) {
	ip, err := netip.ParseAddr(text)
	if withPort, portErr := netip.ParseAddrPort(text); portErr == nil && withPort.Port() != 0 {
		ip, err = withPort.Addr(), nil
	}
	if err != nil || ip.Zone() != "" || ip.Unmap().IsUnspecified() {
		return "", errors.New("is not " + expectedPublic)
	}
	return text, nil
}, Format: keys.AsIs[string]}

const expectedOrigin = `an origin such as https://play.example.com, or "*"`

// origin is written as a browser sends it: in lower case, with no default port and no path.
var origin = keys.Syntax[string]{Expected: expectedOrigin, Parse: func(text string) (string, error) {
	if text == "*" {
		return text, nil
	}
	text = strings.TrimSuffix(strings.ToLower(text), "/")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || text != u.Scheme+"://"+u.Host || strings.Contains(text, "*") {
		return "", errors.New("is not " + expectedOrigin)
	}
	return strings.TrimSuffix(text, map[string]string{"http": ":80", "https": ":443"}[u.Scheme]), nil
}, Format: keys.Quoted}

const expectedICEServer = "a STUN or TURN server, as stun:HOST:PORT or turn:USER:PASSWORD@HOST:PORT"

var (
	iceURL   = regexp.MustCompile(`^(stuns?:|turns?:[^:\s]+:\S+@)([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(\?transport=(udp|tcp))?$`)
	iceLogin = regexp.MustCompile(`^(\w+:[^:]+):.*@`)
)

var iceServer = keys.Syntax[string]{Expected: expectedICEServer, Parse: func(text string) (string, error) {
	switch {
	case strings.Contains(text, keys.Hidden):
		return "", errors.New("lost its password when these settings were printed; put it back")
	case !iceURL.MatchString(text):
		return "", errors.New("is not " + expectedICEServer)
	}
	return text, nil
}, Format: func(text string) any { return keys.Quoted(iceLogin.ReplaceAllString(text, "$1:"+keys.Hidden+"@")) }}
