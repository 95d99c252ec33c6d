package main

import (
	"context"
	"errors"
	"os"
	"time"

	"snaprelay/internal/lab/bench"
)

// benchCommand is bench.Options, as flags.
type benchCommand struct {
	Trace      string        `placeholder:"FILE" help:"The physics trace (.phyt.gz) to replay; by default a built-in scene."`
	Link       string        `placeholder:"NAME" help:"The player's link: clean (the default), home, tight or lossy."`
	Outage     time.Duration `placeholder:"TIME" help:"Cut the link for this long, and measure the time until state is fresh again."`
	Props      string        `placeholder:"KIND" help:"The Tessera record type for objects other than players: full (the default), predicted or packed."`
	Everything bool          `help:"Put every object in every snapshot."`
	TickedHost bool          `help:"Have the host service ENet once a tick, not continuously."`
	Contenders []string      `placeholder:"NAME" help:"What to measure: direct, engine (Tessera's own optimized mode) or relay. By default all, or the relay alone when it has several settings."`
	Rest       time.Duration `placeholder:"TIME" help:"How long the world stands still at the end; 3s by default."`
	JSON       bool          `help:"Print JSON in place of a table."`
	Plot       string        `placeholder:"FILE.svg" help:"Also draw shown error against bandwidth, with a line through each contender's rates."`

	Configs    []string `group:"relay" name:"config" sep:"none" placeholder:"FILE" help:"A config for the relay. Repeat the flag for several."`
	Games      []string `group:"relay" name:"game" placeholder:"NAME" help:"${standin} (the default), or none to pass everything through."`
	Transports []string `group:"relay" name:"transport" placeholder:"NAME" help:"The player's transport: enet (the default), webrtc or steam."`
	SendRates  []string `group:"relay" name:"send-rate" placeholder:"RATE" help:"The Steam-style channel's rate; 256KiB/s by default."`
	Presets    []string `group:"relay" name:"preset" placeholder:"NAME" help:"${presets}, or all. The first is the default."`
	Rates      []string `group:"relay" name:"rate" placeholder:"RATE" help:"The most to send to the player, such as 34kB/s, or none. By default the config's, or one that suits the link."`
	Outputs    []string `group:"relay" name:"output" placeholder:"NAME" help:"native (the default), or frames, which implies --connect."`
	Tolerances []string `group:"relay" name:"tolerance" placeholder:"DISTANCE/ANGLE" help:"Such as 1mm/0.5deg (the default) or 1cm/2deg, or exact."`
	Connect    bool     `group:"relay" help:"Put the player behind relay connect. Otherwise it joins the listener directly, as a stock client or a browser does."`
}

func (c *benchCommand) Run() error {
	err := interruptible(func(ctx context.Context) error { return bench.Command(ctx, os.Stdout, bench.Options(*c)) })
	if errors.Is(err, bench.ErrUsage) {
		return badUsage(err)
	}
	return err
}

func (benchCommand) Help() string {
	return "In the table, wire is the bytes sent to the player, with all headers. Shown error is how far moving bodies are drawn from " +
		"where they really are. Own state age is how old the player's own state is when it arrives. " +
		"A body is misplaced if it is still in the wrong place once the world is at rest."
}
