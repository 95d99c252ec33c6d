package transports

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"snaprelay/conf"
)

// scheme is one way to name a relay.
type scheme struct {
	transport   string
	defaultPort string
	// query lists the keys that the URL may set. None names a file or another
	// server, since a player may take the URL from anyone.
	query []string
}

var schemes = map[string]scheme{
	"enet":  {conf.ENet, "", []string{"compression", "checksum", "mtu"}},
	"steam": {conf.Steam, "", []string{"compression", "checksum", "mtu", "carrier", "tls", "token", "send_rate", "send_buffer", "nagle"}},
	"http":  {conf.WebRTC, "80", []string{"token"}},
	"https": {conf.WebRTC, "443", []string{"token"}},
}

var errNotAURL = errors.New("expected enet://HOST:PORT, steam://HOST:PORT, or http://HOST:PORT or https://HOST:PORT for WebRTC")

// ParseURL reads the URL of a relay. Its query holds keys of the config's upstream section.
func ParseURL(text string) (conf.Endpoint, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return conf.Endpoint{}, errNotAURL // err would quote the token
	}
	s, known := schemes[u.Scheme]
	port, path := cmp.Or(u.Port(), s.defaultPort), strings.TrimSuffix(u.EscapedPath(), "/")
	if !known || u.Hostname() == "" || port == "" || u.User != nil || path != "" && s.transport != conf.WebRTC {
		return conf.Endpoint{}, errNotAURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return conf.Endpoint{}, fmt.Errorf("query: %w", err)
	}
	keys := map[string]string{"transport": s.transport, "address": net.JoinHostPort(u.Hostname(), port)}
	if u.Scheme == "https" {
		keys["tls"] = "true"
	}
	for name, values := range query {
		if !slices.Contains(s.query, name) {
			return conf.Endpoint{}, fmt.Errorf("%q is not a setting of %s://, which takes %s", name, u.Scheme, strings.Join(s.query, ", "))
		}
		if len(values) > 1 {
			return conf.Endpoint{}, fmt.Errorf("%s is given more than once", name)
		}
		keys[name] = values[0]
	}
	if path != "" {
		keys["path"] = path
	}
	return conf.ParseUpstream("", keys)
}

// URL names an endpoint in messages. It leaves out the settings, and with them the token.
func URL(e conf.Endpoint) string {
	if e.Transport == conf.WebRTC {
		return signallingURL(e)
	}
	return e.Transport + "://" + e.Address
}

func signallingURL(e conf.Endpoint) string {
	if e.WebRTC.HTTPS {
		return "https://" + e.Address + e.WebRTC.Path
	}
	return "http://" + e.Address + e.WebRTC.Path
}
