package main

import (
	"context"
	"errors"
	"os"

	"snaprelay/conf"
	"snaprelay/internal/demo"
)

type demoCommand struct {
	Serve string `placeholder:"HOST:PORT" help:"Show the game in a browser instead, over WebRTC, until interrupted. Try 127.0.0.1:7779."`
}

func (c demoCommand) Run() error {
	if c.Serve != "" {
		return c.serve()
	}
	return interruptible(func(ctx context.Context) error {
		return demo.Run(ctx, os.Stdout, isTerminal(os.Stdout))
	})
}

func (c demoCommand) serve() error {
	log, err := newLogger(conf.Log{Level: "info"})
	if err != nil {
		return err
	}
	err = demo.Serve(untilSignalled(), c.Serve, os.Stdout, log)
	if errors.Is(err, demo.ErrAddress) {
		return badUsage(err)
	}
	return err
}
