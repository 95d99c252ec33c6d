package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/bench"
)

type benchCommand struct {
	Trace      string        `placeholder:"FILE" help:"The .phyt.gz recording to replay; by default a built-in scene."`
	Link       string        `placeholder:"NAME" help:"The player's link: clean (the default), home or tight."`
	Rate       string        `placeholder:"RATE" help:"The relay's budget, such as 34kB/s. By default the config's, or one that suits the link."`
	Config     string        `placeholder:"FILE" help:"A config for the relay."`
	Props      string        `placeholder:"KIND" help:"The record kind in which the host sends props: full (the default), predicted or packed."`
	Everything bool          `help:"Put every object in every snapshot."`
	TickedHost bool          `help:"Have the host service ENet once a tick, not continuously."`
	Contenders []string      `placeholder:"NAME" help:"Which of direct, engine and relay to measure."`
	Rest       time.Duration `placeholder:"TIME" help:"How long the world stands still at the end; 3s by default."`
	JSON       bool          `help:"Print JSON in place of a table."`
}

func (c *benchCommand) Run() error {
	options := bench.Options{
		Trace: c.Trace, Link: c.Link, Config: c.Config, Props: c.Props,
		Everything: c.Everything, TickedHost: c.TickedHost,
		Contenders: c.Contenders, Rest: c.Rest, JSON: c.JSON,
	}
	if c.Rate != "" {
		var err error
		if options.Rate, err = conf.ParseRate(c.Rate); err != nil {
			return badUsage(fmt.Errorf("--rate: %w", err))
		}
		if options.Rate == 0 { // which bench.Options takes for "not given"
			return badUsage(errors.New("--rate: expected a number with a unit; the clean link has no limit by default"))
		}
	}
	err := interruptible(func(ctx context.Context) error { return bench.Command(ctx, os.Stdout, options) })
	if errors.Is(err, bench.ErrUsage) {
		return badUsage(err)
	}
	return err
}
