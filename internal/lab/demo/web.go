package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/lab/demo/compare"
)

// WebAddress is where Web listens unless it is told otherwise, or the port is taken.
const WebAddress = "127.0.0.1:7790"

// Web serves a page that shows the truth, a direct player and a relayed player, and prints its URL.
// The address may be empty. It returns once ctx has ended and nothing is running.
func Web(ctx context.Context, address string, out io.Writer, log zerolog.Logger) (err error) {
	listener, err := listenForViewers(address, WebAddress)
	if err != nil {
		return err
	}
	defer listener.Close()
	match, err := compare.Start(log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, match.Close()) }()

	bound := listener.Addr().(*net.TCPAddr).AddrPort()
	text := "A stand-in game plays to two players behind equal links: one directly, and one through the relay.\n"
	if !bound.Addr().IsLoopback() {
		text += "Anyone who can reach this port can watch, and can change the demo's controls.\n"
	}
	if _, err := fmt.Fprintf(out, "%sOpen %s to watch. Ctrl-C stops it.\n", text, pageURL(bound)); err != nil {
		return err
	}

	name, _, _ := net.SplitHostPort(address)
	pages := &http.Server{Handler: match.Handler(name), ReadTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = pages.Close() })()
	if err := pages.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving the page: %w", err)
	}
	return nil
}

// listenForViewers insists on a chosen address. Without one it takes the usual port, or else a free one.
func listenForViewers(chosen, usual string) (net.Listener, error) {
	address, err := conf.ParseListenAddress(cmp.Or(chosen, usual))
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", chosen, ErrAddress)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil && chosen == "" {
		return net.Listen("tcp", "127.0.0.1:0")
	}
	return listener, err
}
