package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
	"snaprelay/internal/survey/recording"
)

type recordCommand struct {
	Out      string        `required:"" placeholder:"FILE" help:"The recording. It holds all that players say, chat and passwords included, so only you can read the file."`
	Config   string        `short:"c" env:"RELAY_CONFIG" placeholder:"FILE" help:"Take the connection settings from this config, instead of detecting compression and checksum. Its game, shaping and policy are not applied."`
	Upstream string        `env:"RELAY_UPSTREAM" placeholder:"HOST:PORT" help:"The game server's address."`
	Listen   string        `env:"RELAY_LISTEN" placeholder:"HOST:PORT" help:"Where players connect."`
	Duration time.Duration `placeholder:"TIME" help:"Disconnect everyone and exit this long after the first player joins, such as 30s."`
	MaxSize  string        `default:"1GB" placeholder:"SIZE" help:"Stop recording at this size (${default}). The game goes on."`
	Force    bool          `help:"Replace the file if it exists."`

	maxBytes int64
}

func (c *recordCommand) Validate() error {
	size, err := humanize.ParseBytes(c.MaxSize)
	if err != nil || size < 10_000 || size > math.MaxInt64 {
		return fmt.Errorf("--max-size: expected a size of at least 10kB, such as 200MB, found %q", c.MaxSize)
	}
	c.maxBytes = int64(size)
	if c.Duration < 0 {
		return errors.New("--duration cannot be negative")
	}
	return nil
}

func (c *recordCommand) Run() error {
	cfg, err := conf.Load(c.Config, conf.Overrides{Upstream: c.Upstream, Listen: c.Listen, Admin: conf.AdminOff})
	if err == nil {
		err = transports.Prepare(cfg)
	}
	if err != nil {
		return badUsage(err)
	}
	cfg.Game = conf.Game{Name: conf.NoGame}
	for i := range cfg.Listen {
		cfg.Listen[i].Output, cfg.Listen[i].Shaping.Rate = conf.Native, 0
	}
	output, err := openLog(cfg.Log)
	if err != nil {
		return err
	}
	defer output.close()
	log := output.Logger
	tuneTimers()
	signals := stopSignals() // none of them ends the process before the file is whole

	detect := c.Config == ""

	// The ports come first, so that a busy one costs no file.
	var listeners []adapters.Listener
	for _, l := range cfg.Listen {
		options := transports.ForPlayers(cfg, l, log)
		options.Detect = detect
		listener, err := transports.Listen(l.Endpoint, options)
		if err != nil {
			return fmt.Errorf("listen on %s: %w", l.Address, err)
		}
		listeners = append(listeners, listener)
	}
	file, err := create(c.Out, 0o600, c.Force)
	if err != nil {
		return err
	}
	defer file.Close()
	header := recording.Header{Started: time.Now(), Upstream: linkOf(cfg.Upstream), Listen: linkOf(cfg.Listen[0].Endpoint)}
	writer, err := recording.NewWriter(file, header, c.maxBytes)
	if err != nil {
		return fmt.Errorf("cannot write the recording: %w", err)
	}
	options := transports.ForUpstream(log)
	options.Detect = detect
	host := transports.Dialer(cfg.Upstream, options)
	if detect {
		detector := recording.NewDetector(writer, log)
		host, listeners[0] = detector.Host(host), detector.Players(listeners[0])
	}
	relay, err := server.StartOn(cfg, log, recording.Tap(host, writer, header.Started), listeners...)
	if err != nil {
		return err
	}
	log.Info().Str("file", c.Out).Msg("recording; the file will hold all that players send and receive, chat and passwords included")

	c.wait(signals, writer, log)
	log.Info().Msg("closing every player's connection; another signal saves the recording at once")
	stopErr := closeUnlessSignalled(relay, signals)
	totals, err := writer.Close()
	if errors.Is(err, recording.ErrSizeLimit) {
		err = nil
	}
	if err := errors.Join(err, stopErr, file.Close()); err != nil {
		return fmt.Errorf("%s holds only the start of the game: %w", c.Out, err)
	}
	log.Info().Str("file", c.Out).Int("players", totals.Players).Int("messages", totals.Messages).
		Str("size", humanize.Bytes(uint64(totals.Bytes))).Msg("saved")
	return nil
}

// wait returns at a signal or when the duration is over.
func (c *recordCommand) wait(signalled <-chan os.Signal, writer *recording.Writer, log zerolog.Logger) {
	begun, stopped := writer.Begun(), writer.Stopped()
	var over <-chan time.Time
	for {
		select {
		case <-begun:
			if begun = nil; c.Duration > 0 {
				over = time.After(c.Duration)
			}
		case <-stopped:
			stopped = nil
			log.Warn().Err(writer.Err()).Msg("the recording has stopped; the game goes on")
		case <-over:
			return
		case <-signalled:
			return
		}
	}
}

// closeUnlessSignalled stops waiting for the players' goodbyes at a signal.
func closeUnlessSignalled(relay io.Closer, signals <-chan os.Signal) error {
	closed := make(chan error, 1)
	go func() { closed <- relay.Close() }()
	select {
	case err := <-closed:
		return err
	case <-signals:
		return nil
	}
}

func linkOf(e conf.Endpoint) recording.Link {
	l := recording.Link{Address: e.Address, Compression: e.Compression, Checksum: e.Checksum}
	if dialect := e.Link().ENet.Dialect; dialect != conf.DefaultEndpoint().Link().ENet.Dialect {
		l.Dialect = dialect
	}
	return l
}

// create makes a new file. One that it replaces is removed first, so that its permissions go with it.
func create(path string, mode fs.FileMode, replace bool) (*os.File, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, badUsage(fmt.Errorf("relay: %s exists and is not a plain file; choose another name", path))
	} else if err == nil && replace {
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	file, err := createNew(path, mode)
	if errors.Is(err, fs.ErrExist) {
		return nil, badUsage(fmt.Errorf("relay: %s exists; choose another name, or replace it with --force", path))
	}
	return file, err
}
