package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/server"
)

const (
	sceneLength = 30 * time.Second
	seats       = 8
)

const servedConfig = `
game: {name: tessera}
upstream: {address: %q}
listen: [{transport: webrtc, address: %q, output: frames}]
limits: {players: %d}
`

// ErrAddress means that Serve or Web was given something that is not an address to listen on.
var ErrAddress = errors.New("expected HOST:PORT, such as 127.0.0.1:7779")

// Serve plays the built-in scene behind a relay with a WebRTC listener, and
// prints the URL of its page. It returns once ctx has ended and the players are disconnected.
func Serve(ctx context.Context, address string, out io.Writer, log zerolog.Logger) (err error) {
	listener, err := enet.Listen("127.0.0.1:0", enet.Options{})
	if err != nil {
		return fmt.Errorf("starting the host: %w", err)
	}
	defer func() { err = errors.Join(err, listener.Close()) }()
	cfg, err := conf.Parse("demo", fmt.Appendf(nil, servedConfig, listener.Addr(), address, seats))
	if err != nil {
		return fmt.Errorf("cannot serve on %q: %w", address, ErrAddress)
	}

	trace := sim.Scene{Props: 300, Players: seats, Duration: sceneLength, Seed: 1}.Trace()
	host := sim.StartHost(listener, sim.HostOptions{Trace: trace, Clients: 1, Endless: true})
	defer host.Close()
	relay, err := server.Start(cfg, log)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "A stand-in game sends %d physics bodies over ENet, and the relay carries them to browsers in frames.\n"+
		"Open %s to watch. Ctrl-C stops it.\n", trace.Bodies(), pageURL(relay.Addrs()[0]))
	if err == nil {
		<-ctx.Done()
	}
	return errors.Join(err, relay.Close())
}

func pageURL(bound netip.AddrPort) string {
	if bound.Addr().IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d/", bound.Port())
	}
	return fmt.Sprintf("http://%s/", bound)
}
