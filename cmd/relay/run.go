package main

import (
	"context"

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

	stopping := untilSignalled()
	relay, err := server.Start(cfg, log)
	if err != nil {
		log.Error().Err(err).Msg("cannot start")
		return reported(exitFailure)
	}
	<-stopping.Done()
	log.Info().Str("signal", context.Cause(stopping).Error()).Msg("closing every player's connection; a second signal exits at once")
	if err := relay.Close(); err != nil {
		log.Error().Err(err).Msg("cannot stop cleanly")
		return reported(exitFailure)
	}
	log.Info().Msg("stopped")
	return nil
}
