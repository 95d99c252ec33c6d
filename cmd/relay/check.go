package main

import (
	"errors"
	"fmt"
	"os"

	"snaprelay/conf"
)

// overrides is conf.Overrides, as flags and variables.
type overrides struct {
	Game     string `env:"RELAY_GAME" placeholder:"NAME" help:"The game: tessera, or none to pass everything through."`
	Upstream string `env:"RELAY_UPSTREAM" placeholder:"HOST:PORT" help:"The game host."`
	Listen   string `env:"RELAY_LISTEN" placeholder:"HOST:PORT" help:"Where players connect: the first listener's address."`
	Rate     string `env:"RELAY_RATE" placeholder:"RATE" help:"Each player's budget on every listener, such as 64kB/s or 512kbit/s."`
	LogLevel string `env:"RELAY_LOG_LEVEL" placeholder:"LEVEL" help:"debug, info, warn or error."`
}

type checkCommand struct {
	File      string    `arg:"" optional:"" env:"RELAY_CONFIG" help:"The YAML config."`
	Overrides overrides `embed:""`
}

func (c *checkCommand) Validate() error {
	if c.File == "" && c.Overrides == (overrides{}) {
		return errors.New("expected a config file")
	}
	return nil
}

func (c *checkCommand) Run() error {
	cfg, err := conf.Load(c.File, conf.Overrides(c.Overrides))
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
