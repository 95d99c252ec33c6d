package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"snaprelay/internal/edge/connect"
)

// signalledStatus plus a signal's number is how shells report a program that the signal ended.
const signalledStatus = 128

// gameCommand is the program that follows -- on the command line, with its arguments.
type gameCommand struct {
	Program []string `arg:"" optional:"" help:"After --, a game to start once the port is open, and its arguments. relay connect ends when it ends, with its exit status."`
}

// AfterApply insists on the --, or a stray word such as that of "--checksum true" would be run.
func (g *gameCommand) AfterApply(line *kong.Context) error {
	var verbatim []string
	if dashes := slices.Index(line.Args, "--"); dashes >= 0 {
		verbatim = line.Args[dashes+1:]
	}
	if len(g.Program) > len(verbatim) {
		return fmt.Errorf("unexpected argument %s; a game to start goes after --", g.Program[0])
	}
	g.Program = verbatim
	return nil
}

// play runs the game beside a client, and returns the game's exit status once its last messages have been delivered.
func (g *gameCommand) play(log zerolog.Logger, start func() (*connect.Client, error)) error {
	signals, hungUp := stopSignals(), make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGHUP) { // under nohup, the game ignores it too
		signal.Notify(hungUp, syscall.SIGHUP)
	}
	client, err := start()
	if err != nil {
		log.Error().Err(err).Msg("cannot start")
		return reported(exitFailure)
	}
	game, err := g.start()
	if err != nil {
		log.Error().Err(errors.Join(err, client.Close())).Str("program", g.Program[0]).Msg("cannot start the game")
		return reported(exitFailure)
	}
	tuneProcess() // only here, since the game would inherit some of it
	log.Info().Str("program", game.Path).Int("pid", game.Process.Pid).Msg("started the game")

	status := await(game, signals, hungUp, log)
	go exitAtNext(signals)
	log.Info().Int("status", status).Msg("the game has ended")
	if err := client.Finish(); err != nil {
		log.Error().Err(err).Msg("cannot stop cleanly")
	}
	return reported(status)
}

func (g *gameCommand) start() (*exec.Cmd, error) {
	game := exec.Command(g.Program[0], g.Program[1:]...)
	if errors.Is(game.Err, exec.ErrDot) { // a Windows shortcut names a program in the folder that it starts in
		game.Err = nil
	}
	game.Stdin, game.Stdout, game.Stderr = os.Stdin, os.Stdout, os.Stderr
	return game, game.Start()
}

// await returns the game's exit status. A signal is the game's to act on, so its connection stays up for its goodbye.
func await(game *exec.Cmd, signals, hungUp <-chan os.Signal, log zerolog.Logger) int {
	ended := make(chan error, 1)
	go func() { ended <- game.Wait() }()
	for asked := false; ; {
		select {
		case <-ended:
			return statusOf(game.ProcessState)
		case received := <-hungUp:
			passOn(game.Process, received)
		case received := <-signals:
			if asked {
				_ = game.Process.Kill() // it may have ended already
				continue
			}
			asked = true
			log.Info().Stringer("signal", received).Msg("waiting for the game to end; another signal kills it")
			passOn(game.Process, received)
		}
	}
}

func statusOf(state *os.ProcessState) int {
	if state == nil {
		return exitFailure
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalledStatus + int(status.Signal())
	}
	return state.ExitCode()
}
