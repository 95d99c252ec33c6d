package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/lab/demo"
)

type demoCommand struct {
	Web    bool   `xor:"page" help:"Show the comparison in a browser, with controls for the link and the relay."`
	Listen string `placeholder:"HOST:PORT" help:"Where --web serves its page. By default 127.0.0.1:7790, or a free port if that is taken."`
	Serve  string `xor:"page" placeholder:"HOST:PORT" help:"Let a browser join the game as a player, over WebRTC, with the example client. Try 127.0.0.1:7779."`
}

func (demoCommand) Help() string {
	return "Without flags it plays for about 10 s and prints a table. With --web or --serve it prints a URL and runs until interrupted."
}

func (c demoCommand) Validate() error {
	if c.Listen != "" && !c.Web {
		return errors.New("--listen needs --web")
	}
	return nil
}

func (c demoCommand) Run() error {
	switch {
	case c.Web:
		// The page tells of its players' troubles, which are the point.
		return showPage(demo.Web, c.Listen, "error")
	case c.Serve != "":
		return showPage(demo.Serve, c.Serve, "info")
	}
	return interruptible(func(ctx context.Context) error {
		return demo.Run(ctx, os.Stdout, isTerminal(os.Stdout))
	})
}

func showPage(page func(context.Context, string, io.Writer, zerolog.Logger) error, address, logLevel string) error {
	output, err := openLog(conf.Log{Level: logLevel})
	if err != nil {
		return err
	}
	defer output.close()
	log := output.Logger
	tuneTimers()
	err = page(untilSignalled(), address, os.Stdout, log)
	if errors.Is(err, demo.ErrAddress) {
		return badUsage(err)
	}
	return err
}
