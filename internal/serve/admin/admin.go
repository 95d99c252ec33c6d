// Package admin is the listener for operators: probes, metrics, a JSON API, profiles and the dashboard.
package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"net/http/pprof"
	"net/netip"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/net/netutil"

	"snaprelay/conf"
	"snaprelay/internal/serve/server"
	"snaprelay/web"
)

const (
	maxConnections = 256
	maxHeaderBytes = 16 << 10
	readTimeout    = 5 * time.Second
	writeTimeout   = 30 * time.Second // pprof adds the length of a profile to it
	idleTimeout    = 90 * time.Second // longer than the usual intervals between scrapes
	closeTimeout   = time.Second
)

// Options says what a Listener serves.
type Options struct {
	Relay   *server.Server
	Reload  func() (server.Reloaded, error)
	Version string
	Log     zerolog.Logger
	// DroppedLines counts what the log has lost. It may be nil.
	DroppedLines func() uint64
}

// Listener is a running admin listener.
type Listener struct {
	http   *http.Server
	addr   netip.AddrPort
	cancel context.CancelFunc // ends the requests under way
	done   chan struct{}
}

// Start listens where the settings say, and serves until Close.
func Start(settings conf.Admin, o Options) (*Listener, error) {
	socket, err := listen(settings.Address)
	if err != nil {
		return nil, fmt.Errorf("admin.address: %w", err)
	}
	addr := netip.MustParseAddrPort(socket.Addr().String())
	if !addr.Addr().IsLoopback() && settings.Token.Value == "" {
		// The config trusts the name localhost, which the machine may resolve as it likes.
		return nil, errors.Join(fmt.Errorf("admin.address: %s is not on loopback, so it needs a token", addr), socket.Close())
	}

	life, cancel := context.WithCancel(context.Background())
	complaints := o.Log.Sample(&zerolog.BurstSampler{Burst: 3, Period: 10 * time.Second}).With().Str(zerolog.LevelFieldName, "warn").Logger()
	l := &Listener{addr: addr, cancel: cancel, done: make(chan struct{}), http: &http.Server{
		Handler:        routes(newGuard(settings.Token.Value), o),
		BaseContext:    func(net.Listener) context.Context { return life },
		ErrorLog:       stdlog.New(complaints, "admin listener: ", 0),
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
	}}
	o.Log.Info().Stringer("address", addr).Bool("token", settings.Token.Value != "").Msg("serving the dashboard, metrics, probes and API")
	go func() {
		defer close(l.done)
		if err := l.http.Serve(netutil.LimitListener(socket, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			o.Log.Error().Err(err).Msg("the admin listener failed")
		}
	}()
	return l, nil
}

func listen(address string) (net.Listener, error) {
	local, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if local.IP.To4() != nil { // or 0.0.0.0 would mean IPv6 too
		return net.Listen("tcp4", local.String())
	}
	return net.Listen("tcp", local.String())
}

// Addr returns the address that is bound.
func (l *Listener) Addr() netip.AddrPort { return l.addr }

// Close gives the answers under way a moment to leave, and closes every connection.
func (l *Listener) Close() error {
	l.cancel()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	err := l.http.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = l.http.Close()
	}
	<-l.done
	return err
}

func routes(g guard, o Options) http.Handler {
	// Whatever is not named as public below is private.
	private := http.NewServeMux()
	private.Handle("/api/", newAPI(o))
	private.Handle("GET /metrics", metricsHandler(o))
	private.Handle("GET /config", config(o.Relay))
	private.HandleFunc("/debug/pprof/", pprof.Index)
	private.HandleFunc("/debug/pprof/profile", pprof.Profile)
	private.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	private.HandleFunc("/debug/pprof/trace", pprof.Trace)

	all := http.NewServeMux()
	all.Handle("/", g.private(private))
	all.Handle("GET /live", probe(liveness(o.Relay.Live, o.Log)))
	all.Handle("GET /ready", probe(o.Relay.Ready))
	page := g.rightHost(web.Dashboard())
	all.Handle("GET /{$}", page)
	all.Handle("GET /dashboard/", page)
	return withHeaders(http.MaxBytesHandler(all, maxBodyBytes))
}

// probe answers anyone, so it says no more than yes or no.
func probe(passes func() bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if !passes() {
			http.Error(w, "no", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	}
}

// liveness keeps the cause of a failure for the log.
func liveness(check func() error, log zerolog.Logger) func() bool {
	log = log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})
	return func() bool {
		err := check()
		if err != nil {
			log.Error().Err(err).Msg("failing the liveness probe")
		}
		return err == nil
	}
}

func config(relay *server.Server) handler {
	return func(w http.ResponseWriter, _ *http.Request) error {
		settings, err := relay.Config().YAML()
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = w.Write(settings)
		return nil
	}
}
