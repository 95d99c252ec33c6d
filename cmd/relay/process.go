package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/rs/zerolog"
	"golang.org/x/term"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func stopSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 3)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	return signals
}

func exitAtNext(signals <-chan os.Signal) {
	<-signals
	os.Exit(exitFailure)
}

// untilSignalled returns a context that the first SIGINT or SIGTERM ends. The second ends the process.
func untilSignalled() context.Context {
	signals := stopSignals()
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		cancel(errors.New((<-signals).String()))
		exitAtNext(signals)
	}()
	return ctx
}

// drainer is a service that lets its players finish after SIGTERM, unless another signal comes.
type drainer interface {
	drain(signals <-chan os.Signal)
}

// tuneProcess suits the process to relaying.
func tuneProcess() {
	tuneTimers()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(usualHeadroom)
	}
}

// serve starts a service, and closes it at the first signal.
func serve(log zerolog.Logger, start func() (io.Closer, error)) error {
	tuneProcess()
	signals := stopSignals()
	service, err := start()
	if err != nil {
		log.Error().Err(err).Msg("cannot start")
		return reported(exitFailure)
	}
	first := <-signals
	if patient, ok := service.(drainer); ok && allowsDraining(first) {
		patient.drain(signals)
	}
	go exitAtNext(signals)
	log.Info().Stringer("signal", first).Msg("closing every player's connection; another signal exits at once")
	if err := service.Close(); err != nil {
		log.Error().Err(err).Msg("cannot stop cleanly")
		return reported(exitFailure)
	}
	log.Info().Msg("stopped")
	return nil
}

// interruptible runs a job that a signal cuts short.
func interruptible(job func(context.Context) error) error {
	tuneTimers()
	ctx := untilSignalled()
	err := job(ctx)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}
