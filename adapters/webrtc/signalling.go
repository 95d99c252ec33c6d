package webrtc

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
)

const (
	protocolVersion = 1
	connectPath     = "/connect"
	// largestSignal bounds every signalling message, in both directions.
	largestSignal = 64 << 10
)

type connectRequest struct {
	Version  int    `json:"version"`
	SDP      string `json:"sdp"`
	Data     uint32 `json:"data"`
	Channels int    `json:"channels"`
}

type connectResponse struct {
	SDP     string `json:"sdp"`
	Session string `json:"session"`
}

// endpoint is a handler that may leave the response to its refusal.
type endpoint func(http.ResponseWriter, *http.Request) *refusal

func (l *listener) routes() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("POST "+connectPath, l.guard(l.connect))
	routes.Handle("GET "+connectPath, l.guard(l.describe))
	routes.Handle("OPTIONS "+connectPath, l.guard(preflight))
	routes.Handle("POST "+reconnectPath, l.guard(l.reconnect))
	routes.Handle("OPTIONS "+reconnectPath, l.guard(preflight))
	routes.Handle("GET "+socketPath, l.guard(l.acceptSocket))
	for _, d := range l.options.Dialects {
		l.routeDialect(routes, d)
	}
	if l.options.Pages != nil {
		routes.Handle("GET /", l.options.Pages)
	}
	return routes
}

// guard puts the origin and token checks before an endpoint.
func (l *listener) guard(next endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		refused := l.authorize(w, r)
		if refused == nil {
			refused = next(w, r)
		}
		if refused != nil {
			l.logRefusal(r, refused)
			http.Error(w, refused.reason, refused.status)
		}
	}
}

func (l *listener) logRefusal(r *http.Request, refused *refusal) {
	if r.URL.Path != reconnectPath && refused != refusedOpened { // those come from one who has joined
		l.refusedClient(l.kindOf(refused), r.RemoteAddr)
	}
	l.warnings.warn("refused a WebRTC client: "+strings.ToLower(http.StatusText(refused.status)), func(e *zerolog.Event) {
		e.Str("client", r.RemoteAddr).Str("reason", refused.reason)
	})
}

func (l *listener) authorize(w http.ResponseWriter, r *http.Request) *refusal {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Vary", "Origin")
	if origin := r.Header.Get("Origin"); origin != "" {
		if !l.allows(origin, r.Host) {
			return &refusal{http.StatusForbidden, fmt.Sprintf("pages from the origin %.100q may not join this relay", origin)}
		}
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
	// A player who has joined stays, and its session stands for a token that may have expired.
	if len(l.options.TokenSecret) == 0 || r.Method == http.MethodOptions || r.URL.Path == reconnectPath {
		return nil
	}
	token, inHeader := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !inHeader {
		token = r.URL.Query().Get("token")
	}
	if err := checkToken(l.options.TokenSecret, token); err != nil {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return &refusal{http.StatusUnauthorized, err.Error()}
	}
	return nil
}

// allows ignores the scheme of the listener's own pages, because a proxy in front may add TLS.
func (l *listener) allows(origin, host string) bool {
	if u, err := url.Parse(origin); err == nil && u.Host != "" && strings.EqualFold(u.Host, host) {
		return true
	}
	return slices.ContainsFunc(l.options.Origins, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(allowed, origin)
	})
}

func preflight(w http.ResponseWriter, _ *http.Request) *refusal {
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
	w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
	w.Header().Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (l *listener) describe(w http.ResponseWriter, _ *http.Request) *refusal {
	respond(w, map[string]any{"iceServers": l.servers})
	return nil
}

func readRequest(w http.ResponseWriter, r *http.Request) ([]byte, *refusal) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestSignal))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than %d bytes", largestSignal)}
	} else if err != nil {
		return nil, notAnOffer(err)
	}
	return body, nil
}

func notAnOffer(err error) *refusal {
	return &refusal{http.StatusBadRequest, fmt.Sprintf("the request is not the JSON of an offer: %.200s", err)}
}

func (l *listener) connect(w http.ResponseWriter, r *http.Request) *refusal {
	body, refused := readRequest(w, r)
	if refused != nil {
		return refused
	}
	var request connectRequest
	if err := json.Unmarshal(body, &request); err != nil {
		return notAnOffer(err)
	}
	if request.Version != protocolVersion {
		return &refusal{http.StatusBadRequest, fmt.Sprintf("this relay speaks version %d of the protocol, not %d", protocolVersion, request.Version)}
	}
	hello := adapters.Hello{Data: request.Data, Channels: request.Channels}
	if err := checkHello(hello); err != nil {
		return &refusal{http.StatusBadRequest, err.Error()}
	}
	session := rand.Text()
	h, refused := l.admit(r, request.SDP, blueprint{hello: hello, codec: newFraming, session: session})
	if refused == nil {
		respond(w, connectResponse{SDP: h.Answer, Session: session})
	}
	return refused
}

func checkHello(hello adapters.Hello) error {
	if hello.Channels < 1 || hello.Channels > 255 {
		return fmt.Errorf("channel count %d is outside 1 to 255", hello.Channels)
	}
	return nil
}

func respond(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // a client that has left frees its slot by the handshake's timeout
}
