//go:build unix

package main

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// allowsDraining reports whether the sender of a signal will wait for the players to leave.
func allowsDraining(signal os.Signal) bool { return signal == syscall.SIGTERM }

// passOn gives the game a signal, unless it is a Ctrl-C, which the terminal has given to both.
func passOn(game *os.Process, signal os.Signal) {
	if signal != os.Interrupt || !inForeground() {
		_ = game.Signal(signal) // it may have ended already
	}
}

func inForeground() bool {
	for _, stream := range []int{unix.Stdin, unix.Stdout, unix.Stderr} {
		if group, err := unix.IoctlGetInt(stream, unix.TIOCGPGRP); err == nil {
			return group == syscall.Getpgrp()
		}
	}
	return false
}

// createNew fails if the file exists.
func createNew(path string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}
