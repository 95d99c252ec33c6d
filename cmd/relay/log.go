package main

import (
	"io"
	stdlog "log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/serve/logqueue"
)

// logPatience is how long the end of the process waits for its last lines.
const logPatience = time.Second

// processLog writes to standard error, and neither waits for it nor fails with it.
type processLog struct {
	zerolog.Logger
	queue *logqueue.Queue
}

func openLog(settings conf.Log) (*processLog, error) {
	level, err := zerolog.ParseLevel(settings.Level)
	if err != nil {
		return nil, err
	}
	// Go ends a process whose standard error has lost its reader, unless the signal is asked for.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	var out io.Writer = os.Stderr
	if isTerminal(os.Stderr) {
		out = zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly}
	}
	log := new(processLog)
	log.queue = logqueue.New(out, func(lost uint64) {
		log.Warn().Uint64("lines", lost).Msg("log lines were dropped, because standard error did not take them")
	})
	log.Logger = zerolog.New(log.queue).Level(level).With().Timestamp().Logger()
	stdlog.SetFlags(0)
	stdlog.SetOutput(log.Logger) // for the libraries that use it
	return log, nil
}

func (l *processLog) close() { l.queue.Close(logPatience) }
