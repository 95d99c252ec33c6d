package main

import (
	"io"

	"snaprelay/conf"
	"snaprelay/internal/server"
)

type runCommand struct {
	Config    string    `short:"c" env:"RELAY_CONFIG" placeholder:"FILE" help:"The YAML config. Flags override variables, which override the file."`
	Overrides overrides `embed:""`
}

func (c *runCommand) Run() error {
	cfg, err := conf.Load(c.Config, conf.Overrides(c.Overrides))
	if err != nil {
		return badUsage(err)
	}
	log, err := newLogger(cfg.Log)
	if err != nil {
		return err
	}
	for _, w := range cfg.Warnings {
		log.Warn().Msg(w.Error())
	}
	if caveat := cfg.Game.Caveat(); caveat != "" {
		log.Warn().Msg(caveat)
	}
	return serve(log, func() (io.Closer, error) { return server.Start(cfg, log) })
}
