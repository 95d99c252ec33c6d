package main

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"snaprelay/internal/serve/reload"
)

// hangups starts to collect SIGHUP, which would otherwise end the process.
func hangups() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	return signals
}

// keepCurrent reloads at each signal and each changed file, until stop is called.
func keepCurrent(r *reload.Reloader, signals <-chan os.Signal) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var jobs sync.WaitGroup
	jobs.Go(func() { r.Watch(ctx) })
	jobs.Go(func() {
		for {
			select {
			case <-signals:
				_, _ = r.Reload() // it logs the outcome
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		jobs.Wait()
	}
}
