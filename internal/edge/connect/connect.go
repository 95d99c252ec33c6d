// Package connect is the player's end of a relay: it offers a local port to an
// unmodified game client, and carries its connection to the relay.
package connect

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/pipeline"
)

const (
	// dialTimeout allows for a WebRTC handshake on a lossy link.
	dialTimeout = 10 * time.Second
	// largestMessage is ENet's own limit.
	largestMessage = 32 << 20
)

// Options says what to connect.
type Options struct {
	Listener adapters.Listener // for the game; Close closes it
	Relay    adapters.Dialer
	Name     string // the relay's URL, for messages
	Log      zerolog.Logger
}

// Client is a running relay connect.
type Client struct {
	options Options
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start carries every game client that connects, until Close.
func Start(o Options) *Client {
	ctx, stop := context.WithCancel(context.Background())
	c := &Client{options: o, stop: stop}
	limits := conf.DefaultLimits()
	limits.ConnectTimeout, limits.QueueBytes, limits.UpstreamRate = dialTimeout, 2*largestMessage, 0
	log := o.Log.With().Str("relay", o.Name).Logger()
	log.Info().Stringer("address", o.Listener.Addr()).Msg("listening; point the game at this address")
	c.running.Go(func() {
		for {
			game, err := o.Listener.Accept(ctx)
			if err != nil {
				return
			}
			player := pipeline.New(game, pipeline.Options{Dial: c.dial, Upstream: "relay", Limits: limits, Log: log})
			c.running.Go(func() { player.Run(ctx) })
		}
	})
	return c
}

func (c *Client) dial(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
	conn, welcome, err := tunnel.Dial(ctx, c.options.Relay, hello, largestMessage)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.options.Name, err)
	}
	c.options.Log.Info().Str("relay", c.options.Name).Str("game", welcome.Game).Msg("connected")
	rebuilt, err := rebuild.Wrap(conn, welcome, func(err error) {
		c.options.Log.Warn().Err(err).Msg("dropping a frame; further ones are only counted")
	})
	if err != nil {
		conn.Explain(err.Error())
		conn.Close(ctx, 0)
		return nil, fmt.Errorf("%s: %w", c.options.Name, err)
	}
	return rebuilt, nil
}

// Close disconnects every game client, and waits until nothing is running.
func (c *Client) Close() error {
	c.stop()
	c.running.Wait()
	return c.options.Listener.Close()
}
