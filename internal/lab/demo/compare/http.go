package compare

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"snaprelay/internal/lab/bench"
	"snaprelay/policy"
	"snaprelay/web"
)

const (
	maxViewers      = 16
	maxControlBytes = 1 << 10
	writeTimeout    = 5 * time.Second

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

// Handler serves the page, its stream of frames at /events, and PATCH /controls.
// A request must name the server by an IP address, as localhost, or by the given name.
func (m *Match) Handler(name string) http.Handler {
	viewers := make(chan struct{}, maxViewers)
	routes := http.NewServeMux()
	routes.Handle("GET /", web.ComparePage())
	routes.HandleFunc("PATCH /controls", m.serveControls)
	routes.HandleFunc("GET /events", func(w http.ResponseWriter, r *http.Request) {
		select {
		case viewers <- struct{}{}:
			defer func() { <-viewers }()
			if r.Method != http.MethodHead { // with which the page asks whether there is room
				m.serveEvents(w, r)
			}
		default:
			http.Error(w, fmt.Sprintf("the demo has its %d viewers", maxViewers), http.StatusServiceUnavailable)
		}
	})
	guarded := http.NewCrossOriginProtection().Handler(routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-cache")
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		if !ours(r.Host, name) {
			http.Error(w, "open the demo at the address that it printed", http.StatusForbidden)
			return
		}
		guarded.ServeHTTP(w, r)
	})
}

// ours refuses other names, because a site can point its own at this machine and so share the page's origin.
func ours(hostHeader, name string) bool {
	host := (&url.URL{Host: hostHeader}).Hostname()
	_, err := netip.ParseAddr(host)
	return err == nil || strings.EqualFold(host, "localhost") || host != "" && strings.EqualFold(host, name)
}

func (m *Match) serveControls(w http.ResponseWriter, r *http.Request) {
	changes, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxControlBytes))
	var inForce controls
	if err == nil {
		inForce, err = m.change(changes)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(inForce) // fails only if the viewer has left
}

// setup is what does not change from frame to frame.
type setup struct {
	Reach   float32     `json:"reach"`
	Players int         `json:"players"`
	Links   []namedLink `json:"links"`
	Presets []string    `json:"presets"`
	Outputs []string    `json:"outputs"`
}

type namedLink struct {
	Name string `json:"name"`
	link
}

func (m *Match) setup() setup {
	s := setup{Reach: m.host.Reach, Players: m.host.Opening.Players, Presets: policy.Presets(), Outputs: outputs}
	for _, l := range []bench.Link{bench.Clean, bench.Lossy, bench.Home, bench.Tight} {
		s.Links = append(s.Links, namedLink{l.Name, linkOf(l)})
	}
	return s
}

// serveEvents sends the setup and then frames, until the viewer leaves or stops reading.
func (m *Match) serveEvents(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	stream := http.NewResponseController(w)
	data, err := json.Marshal(m.setup())
	for event := "setup"; err == nil; event = "frame" {
		next := m.feed.next()
		if stream.SetWriteDeadline(time.Now().Add(writeTimeout)) != nil {
			return
		}
		if _, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event, data); err != nil || stream.Flush() != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-next:
			data, err = m.feed.newest()
		}
	}
}
