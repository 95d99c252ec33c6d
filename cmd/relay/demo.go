package main

import (
	"context"
	"os"

	"snaprelay/internal/demo"
)

type demoCommand struct{}

func (demoCommand) Run() error {
	return interruptible(func(ctx context.Context) error {
		return demo.Run(ctx, os.Stdout, isTerminal(os.Stdout))
	})
}
