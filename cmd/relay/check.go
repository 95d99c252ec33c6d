package main

import (
	"errors"
	"fmt"
	"os"

	"snaprelay/conf"
	"snaprelay/internal/serve/transports"
)

// overrides is conf.Overrides, as flags and variables.
type overrides struct {
	Game     string `env:"RELAY_GAME" placeholder:"NAME" help:"${games}, or none to pass everything through. A game that has required keys needs a config."`
	Upstream string `env:"RELAY_UPSTREAM" placeholder:"HOST:PORT" help:"The game server's address."`
	Listen   string `env:"RELAY_LISTEN" placeholder:"HOST:PORT" help:"Where players connect: the first listener's address."`
	Rate     string `env:"RELAY_RATE" placeholder:"RATE" help:"The most to send to each player, on every listener, such as 64kB/s or 512kbit/s."`
	LogLevel string `env:"RELAY_LOG_LEVEL" placeholder:"LEVEL" help:"debug, info, warn or error."`
	Admin    string `env:"RELAY_ADMIN" placeholder:"HOST:PORT" help:"Where to serve the dashboard, metrics, health checks and API. Unless it is a loopback address, set RELAY_ADMIN_TOKEN too."`
}

// inForce adds the admin token. It has no flag, because every user of a machine can read a command line.
func (o overrides) inForce() conf.Overrides {
	return conf.Overrides{
		Game: o.Game, Upstream: o.Upstream, Listen: o.Listen, Rate: o.Rate, LogLevel: o.LogLevel,
		Admin: o.Admin, AdminToken: os.Getenv("RELAY_ADMIN_TOKEN"),
	}
}

type checkCommand struct {
	File           string    `arg:"" optional:"" env:"RELAY_CONFIG" help:"The YAML config."`
	SkipUnreadable string    `placeholder:"FOLDER" help:"Only warn of files in this folder that cannot be read, such as a service's credentials."`
	Overrides      overrides `embed:""`
}

func (c *checkCommand) Validate() error {
	if c.File == "" && c.Overrides == (overrides{}) {
		return errors.New("expected a config file")
	}
	return nil
}

func (c *checkCommand) Run() error {
	cfg, named, err := conf.LoadWithFiles(c.File, c.Overrides.inForce())
	if err != nil && c.SkipUnreadable != "" {
		if err = excuseUnreadable(err, c.SkipUnreadable, named); err == nil {
			return nil // with no settings to print
		}
	}
	if err == nil {
		err = transports.Prepare(cfg)
	}
	if err != nil {
		return badUsage(err)
	}
	for _, w := range cfg.Warnings {
		fmt.Fprintln(os.Stderr, "warning:", w)
	}
	if caveat := cfg.Game.Caveat(); caveat != "" {
		fmt.Fprintln(os.Stderr, "warning:", caveat)
	}
	settings, err := cfg.YAML()
	if err != nil {
		return err
	}
	// As comments, so that the output stays a config.
	for _, note := range cfg.Notes() {
		settings = fmt.Appendf(settings, "# %s\n", note)
	}
	_, err = os.Stdout.Write(settings)
	return err
}
