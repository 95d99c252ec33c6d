// Package connect is the player's end of a relay: it offers a local port to an
// unmodified game client, and carries its connection to the relay.
package connect

import (
	"cmp"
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
	// dialTimeout outlasts a relay's own wait for its host, so that its reason arrives.
	dialTimeout = 35 * time.Second
	// slowAnswer is when the log says that the game is still waiting.
	slowAnswer = 3 * time.Second
	// largestMessage is ENet's own limit.
	largestMessage = 32 << 20
)

// Options says what to connect.
type Options struct {
	Listener adapters.Listener // for the game; Close closes it
	Relay    adapters.Dialer
	Name     string // the relay's URL, for messages
	// ConnectTimeout is how long a game waits for the relay and its host. Zero is the default.
	ConnectTimeout time.Duration
	// LocalPing leaves the game with its round trip to this process.
	LocalPing bool
	Log       zerolog.Logger
}

// Client is a running relay connect.
type Client struct {
	options Options
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Limits returns those of a game client's loop.
func Limits() conf.Limits {
	limits := conf.DefaultLimits()
	limits.QueueBytes, limits.UpstreamRate = 2*largestMessage, 0
	return limits
}

// Start carries every game client that connects, until Close.
func Start(o Options) *Client {
	ctx, stop := context.WithCancel(context.Background())
	c := &Client{options: o, stop: stop}
	limits := Limits()
	limits.ConnectTimeout = cmp.Or(o.ConnectTimeout, dialTimeout)
	log := o.Log.With().Str("relay", o.Name).Logger()
	log.Info().Stringer("address", o.Listener.Addr()).Msg("listening; point the game at this address")
	c.running.Go(func() {
		for {
			game, err := o.Listener.Accept(ctx)
			if err != nil {
				return
			}
			player := pipeline.New(game, pipeline.Options{Dial: c.dial, Upstream: "relay", Limits: limits, LocalPing: o.LocalPing, Log: log})
			c.running.Go(func() { player.Run(ctx) })
		}
	})
	return c
}

func (c *Client) dial(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
	slow := time.AfterFunc(slowAnswer, func() {
		c.options.Log.Warn().Str("relay", c.options.Name).Msg("the relay or its game host has not answered yet; the game is kept waiting")
	})
	conn, welcome, err := tunnel.Dial(ctx, c.options.Relay, hello, largestMessage)
	slow.Stop()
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
