package conf

import (
	"crypto/tls"
	"errors"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	maxOrigins    = 64
	maxICEServers = 8
)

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

// TesseraRoom is where Tessera's own web builds find a listener. The zero value is off.
type TesseraRoom struct{ Game, Code string }

func (s *schema) webrtcDialerKeys(e *Endpoint) []key {
	w := &e.WebRTC
	keys := []key{value("tls", &w.HTTPS, boolean), value("path", &w.Path, urlPath).shownIf(w.Path != "")}
	keys = append(keys, s.secretKeys(func() bool { return e.uses(WebRTC) }, "token", &w.Token, 1)...)
	return append(keys, values("ice_servers", &w.ICEServers, maxICEServers, iceServer))
}

func (s *schema) webrtcListenerKeys(e *Endpoint) []key {
	w := &e.WebRTC
	keys := []key{
		value("public_address", &w.PublicAddress, publicAddress.orZero("none")),
		section("tls",
			value("cert_file", &w.CertFile, s.path()).required("give the certificate chain, in PEM"),
			value("key_file", &w.KeyFile, s.path()).required("give the private key, in PEM"),
		).shownIf(w.CertFile != "").checked(func(n *node) {
			if !e.uses(WebRTC) {
				return
			}
			if _, err := tls.LoadX509KeyPair(w.CertFile, w.KeyFile); err != nil {
				n.fail("%s", printable(err.Error()))
			}
		}),
		values("origins", &w.Origins, maxOrigins, origin),
	}
	keys = append(keys, s.secretKeys(func() bool { return e.uses(WebRTC) }, "token_secret", &w.TokenSecret, MinSecretBytes)...)
	return append(keys,
		values("ice_servers", &w.ICEServers, maxICEServers, iceServer),
		section("tessera_room",
			value("game", &w.TesseraRoom.Game, freeText("a name", "give the game's name")).required("give the name that the web build announces"),
			value("code", &w.TesseraRoom.Code, roomCode).required("give the room code that players type"),
		).shownIf(w.TesseraRoom != TesseraRoom{}),
		godotPeerKey(&w.GodotPeer),
		value("max_pending", &w.MaxPending, whole[int]("handshakes", 1, maxPlayers)),
		value("handshake_timeout", &w.HandshakeTimeout, duration(100*time.Millisecond, 5*time.Minute)),
	)
}

// path is a file's name, which starts from the config's folder unless it is absolute.
func (s *schema) path() syntax[string] {
	path := freeText("a file's path", "give a file's path")
	asWritten := path.parse
	path.parse = func(text string) (string, error) {
		file, err := asWritten(text)
		if err == nil && !filepath.IsAbs(file) {
			file, err = filepath.Abs(filepath.Join(s.dir, file))
		}
		if err == nil {
			s.files = append(s.files, file)
		}
		return file, err
	}
	return path
}

const expectedRoomCode = "1 to 12 letters and digits"

var (
	lettersAndDigits = regexp.MustCompile(`^[A-Za-z0-9]{1,12}$`)

	roomCode = syntax[string]{expectedRoomCode, func(text string) (string, error) {
		if !lettersAndDigits.MatchString(text) {
			return "", errors.New("is not " + expectedRoomCode)
		}
		return text, nil
	}, func(text string) any { return quoted(text) }}
)

const expectedPath = "a URL's path, such as /relay"

var urlPath = syntax[string]{expectedPath, func(text string) (string, error) {
	if u, err := url.Parse(text); err != nil || !strings.HasPrefix(text, "/") || u.EscapedPath() != text {
		return "", errors.New("is not " + expectedPath)
	}
	return strings.TrimRight(text, "/"), nil
}, func(text string) any { return quoted(text) }}

const expectedPublic = "an IPv4 address, such as 203.0.113.7 or 203.0.113.7:7779"

var publicAddress = syntax[string]{expectedPublic, func(text string) (string, error) {
	ip, err := netip.ParseAddr(text)
	if withPort, portErr := netip.ParseAddrPort(text); portErr == nil && withPort.Port() != 0 {
		ip, err = withPort.Addr(), nil
	}
	if err != nil || !ip.Is4() || ip.IsUnspecified() {
		return "", errors.New("is not " + expectedPublic)
	}
	return text, nil
}, asIs[string]}

const expectedOrigin = `an origin such as https://play.example.com, or "*"`

// origin is written as a browser sends it: in lower case, with no default port and no path.
var origin = syntax[string]{expectedOrigin, func(text string) (string, error) {
	if text == "*" {
		return text, nil
	}
	text = strings.TrimSuffix(strings.ToLower(text), "/")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || text != u.Scheme+"://"+u.Host || strings.Contains(text, "*") {
		return "", errors.New("is not " + expectedOrigin)
	}
	return strings.TrimSuffix(text, map[string]string{"http": ":80", "https": ":443"}[u.Scheme]), nil
}, func(text string) any { return quoted(text) }}

const expectedICEServer = "a STUN or TURN server, as stun:HOST:PORT or turn:USER:PASSWORD@HOST:PORT"

var (
	iceURL   = regexp.MustCompile(`^(stuns?:|turns?:[^:\s]+:\S+@)[\w.-]+(:\d{1,5})?(\?transport=(udp|tcp))?$`)
	iceLogin = regexp.MustCompile(`^(\w+:[^:]+):.*@`)
)

var iceServer = syntax[string]{expectedICEServer, func(text string) (string, error) {
	switch {
	case strings.Contains(text, hidden):
		return "", errors.New("lost its password when these settings were printed; put it back")
	case !iceURL.MatchString(text):
		return "", errors.New("is not " + expectedICEServer)
	}
	return text, nil
}, func(text string) any { return quoted(iceLogin.ReplaceAllString(text, "$1:"+hidden+"@")) }}
