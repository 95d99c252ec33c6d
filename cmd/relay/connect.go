package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/serve/transports"
)

type connectCommand struct {
	Relay       string        `required:"" placeholder:"URL" help:"The relay: enet://HOST:PORT, steam://HOST:PORT, gns://HOST:PORT, or http(s)://HOST:PORT for WebRTC. A listener's ENet settings go in the query: ?compression=range&checksum=true."`
	Listen      string        `default:"127.0.0.1:7777" placeholder:"HOST:PORT" help:"Where the game connects; ${default} by default."`
	Compression string        `default:"none" placeholder:"NAME" help:"The game client's ENet compressor: none (the default), range, fastlz, zlib or zstd."`
	Checksum    bool          `help:"The game client has ENet's checksum on."`
	Timeout     time.Duration `default:"30s" placeholder:"TIME" help:"Disconnect when the game or the relay has been silent this long; ${default} by default."`
	RealPing    bool          `default:"true" negatable:"" help:"Let the game measure its ping to the host, instead of to this program. On by default."`
	Token       string        `env:"RELAY_TOKEN" placeholder:"TOKEN" help:"The join token, for a WebRTC listener that asks for one."`
	Library     string        `type:"path" placeholder:"FILE" help:"The GameNetworkingSockets library, for gns://; the system's by default."`
	LogLevel    string        `default:"info" enum:"debug,info,warn,error" env:"RELAY_LOG_LEVEL" placeholder:"LEVEL" help:"debug, info, warn or error."`

	TLS  connectTLS  `embed:"" prefix:"tls-"`
	Game gameCommand `embed:""`
}

func (c *connectCommand) Run() error {
	local, relay, err := c.endpoints()
	if err != nil {
		return badUsage(err)
	}
	output, err := openLog(conf.Log{Level: c.LogLevel})
	if err != nil {
		return err
	}
	defer output.close()
	log := output.Logger
	start := func() (*connect.Client, error) {
		listener, err := transports.Listen(local, transports.ForGame(log))
		if err != nil {
			return nil, fmt.Errorf("listen on %s: %w; choose another address with --listen", local.Address, err)
		}
		options := transports.ForUpstream(log)
		options.ToRelay = true
		dialer := transports.Dialer(relay, options)
		return connect.Start(connect.Options{Listener: listener, Relay: dialer, Name: transports.URL(relay), LocalPing: !c.RealPing, Log: log}), nil
	}
	if len(c.Game.Program) > 0 {
		return c.Game.play(log, start)
	}
	return serve(log, func() (io.Closer, error) { return start() })
}

func (c *connectCommand) endpoints() (local, relay conf.Endpoint, err error) {
	local = conf.DefaultEndpoint()
	local.Checksum = c.Checksum
	if local.Compression, err = conf.ParseCompression(c.Compression); err != nil {
		return local, relay, fmt.Errorf("--compression: %w", err)
	}
	if local.Address, err = conf.ParseListenAddress(c.Listen); err != nil {
		return local, relay, fmt.Errorf("--listen: %w", err)
	}
	if relay, err = transports.ParseURL(c.Relay); err != nil {
		return local, relay, fmt.Errorf("--relay: %w", err)
	}
	if conf.Reaches(relay.Address, local.Address) {
		return local, relay, fmt.Errorf("--listen: %s is the relay's own address; choose another port for the game", local.Address)
	}
	if c.Token != "" {
		if relay.Carrier() != conf.WebRTC {
			return local, relay, errors.New("--token: only a WebRTC listener takes a token; its URL starts with http:// or https://")
		}
		relay.WebRTC.Token.Value = c.Token
	}
	if c.Timeout < time.Second || c.Timeout > time.Hour {
		return local, relay, fmt.Errorf("--timeout: expected 1s to 1h, found %v", c.Timeout)
	}
	if err := c.TLS.apply(&local, &relay); err != nil {
		return local, relay, err
	}
	l := relay.Link()
	if l.GNS.Library = c.Library; c.Library != "" && !l.Uses(conf.GNS) {
		return local, relay, errors.New("--library: only a URL that starts with gns:// takes one")
	}
	relay = conf.EndpointOf(l)
	return withTimeout(local, c.Timeout), withTimeout(relay, c.Timeout), transports.PrepareEndpoints(relay)
}

func withTimeout(e conf.Endpoint, timeout time.Duration) conf.Endpoint {
	l := e.Link()
	l.Timeout = timeout
	return conf.EndpointOf(l)
}
