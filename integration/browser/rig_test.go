package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/lab/headless"
	"snaprelay/internal/serve/server"
)

const patience = time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func await[T any](t *testing.T, what string, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// hostListener is the game host's ENet port. It notes what each player connected with.
type hostListener struct {
	adapters.Listener
	hellos chan adapters.Hello
}

func listenAsHost(t *testing.T) hostListener {
	listener := must(enet.Listen("127.0.0.1:0", enet.Options{MaxMessageBytes: 4 << 20, HoldThrottle: true}))
	t.Cleanup(func() { listener.Close() })
	return hostListener{listener, make(chan adapters.Hello, 16)}
}

func (l hostListener) Accept(ctx context.Context) (adapters.Conn, error) {
	conn, err := l.Listener.Accept(ctx)
	if err == nil {
		l.hellos <- conn.Hello()
	}
	return conn, err
}

// startRelay runs a config that lacks only its upstream.
func startRelay(t *testing.T, host netip.AddrPort, config string) *server.Server {
	cfg := must(conf.Parse("relay.yaml", fmt.Appendf(nil, "upstream: {address: %q}\n%s", host, config)))
	relay := must(server.Start(cfg, zerolog.New(zerolog.NewTestWriter(t))))
	t.Cleanup(func() {
		if err := relay.Close(); err != nil {
			t.Error(err)
		}
	})
	return relay
}

func urlOf(relay *server.Server) string { return fmt.Sprintf("http://%s/", relay.Addrs()[0]) }

// openSite loads a page of testdata from an origin of its own, as a game's site would be.
func openSite(t *testing.T, b headless.Browser, page string) *headless.Page {
	site := httptest.NewServer(http.FileServer(http.Dir("testdata")))
	t.Cleanup(site.Close)
	return b.Open(t, site.URL+"/"+page)
}
