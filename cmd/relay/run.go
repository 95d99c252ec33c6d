package main

import (
	"io"

	"snaprelay/conf"
	"snaprelay/internal/reload"
	"snaprelay/internal/server"
)

type runCommand struct {
	Config    string    `short:"c" env:"RELAY_CONFIG" placeholder:"FILE" help:"The YAML config. Flags override variables, which override the file."`
	Overrides overrides `embed:""`
}

func (c *runCommand) Run() error {
	signals := hangups()
	source := reload.NewSource(c.Config, conf.Overrides(c.Overrides))
	cfg, err := source.Load()
	if err != nil {
		return badUsage(err)
	}
	// This logger passes everything. The process's level, which a reload can change, does the filtering.
	log, err := newLogger(conf.Log{Level: "debug"})
	if err != nil {
		return err
	}
	reload.Adopt(cfg, log)
	return serve(log, func() (io.Closer, error) {
		relay, err := server.Start(cfg, log)
		if err != nil {
			return nil, err
		}
		return running{relay, keepCurrent(reload.New(source, relay, log), signals)}, nil
	})
}

// running is a relay that follows its config.
type running struct {
	relay         *server.Server
	stopReloading func()
}

func (r running) Close() error {
	r.stopReloading()
	return r.relay.Close()
}
