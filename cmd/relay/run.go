package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/serve/admin"
	"snaprelay/internal/serve/reload"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
)

type runCommand struct {
	Config    string    `short:"c" env:"RELAY_CONFIG" placeholder:"FILE" help:"The YAML config. Flags override variables, which override the file."`
	Overrides overrides `embed:""`
}

func (c *runCommand) Run() error {
	signals := hangups()
	source := reload.NewSource(c.Config, c.Overrides.inForce())
	cfg, err := source.Load()
	if err == nil {
		err = transports.Prepare(cfg)
	}
	if err != nil {
		return badUsage(err)
	}
	// This logger passes everything. The process's level, which a reload can change, does the filtering.
	output, err := openLog(conf.Log{Level: "debug"})
	if err != nil {
		return err
	}
	defer output.close()
	log := output.Logger
	reload.Adopt(cfg, log)
	return serve(log, func() (io.Closer, error) {
		relay, err := server.Start(cfg, log)
		if err != nil {
			return nil, err
		}
		r, reloader := &running{relay: relay, log: log}, reload.New(source, relay, log)
		if cfg.Admin.Address != "" {
			r.admin, err = admin.Start(cfg.Admin, admin.Options{
				Relay: relay, Reload: reloader.Reload, Version: version, Log: log, DroppedLines: output.queue.Dropped,
			})
			if err != nil {
				return nil, errors.Join(err, relay.Close())
			}
		}
		following, stop := context.WithCancel(context.Background())
		go followHeap(following, relay.Queues)
		go followLoad(following)
		r.stopReloading, r.stopFollowing = keepCurrent(reloader, signals), stop
		return r, nil
	})
}

// running is a relay that follows its config.
type running struct {
	relay         *server.Server
	admin         *admin.Listener // nil: off
	stopReloading func()
	stopFollowing func()
	log           zerolog.Logger
}

func (r *running) drain(signals <-chan os.Signal) {
	timeout := r.relay.Config().Limits.DrainTimeout
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	// A drain that waits for nothing comes first, so that the relay is unready by the time the log says so.
	over, end := context.WithCancel(ctx)
	end()
	r.relay.Drain(over)
	r.log.Info().Int("players", len(r.relay.Players())).Stringer("drain_timeout", timeout).
		Msg("draining: admitting nobody, and waiting for the players to leave; another signal ends the wait")

	drained := make(chan struct{})
	go func() {
		defer close(drained)
		r.relay.Drain(ctx)
	}()
	select {
	case <-signals:
		cancel()
		<-drained
	case <-drained:
	}
	switch left := len(r.relay.Players()); {
	case left == 0:
		r.log.Info().Msg("every player has left")
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		r.log.Warn().Int("players", left).Msg("the wait for players has reached limits.drain_timeout")
	default:
		r.log.Info().Int("players", left).Msg("a signal ended the wait for players")
	}
}

// Close ends the admin listener last, so that probes and scrapes are answered throughout.
func (r *running) Close() error {
	r.stopReloading()
	defer r.stopFollowing()
	err := r.relay.Close()
	if r.admin != nil {
		err = errors.Join(err, r.admin.Close())
	}
	return err
}
