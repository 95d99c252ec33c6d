package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
)

// drainCommand stands in for kill, which the image does not have.
type drainCommand struct {
	PID int `arg:"" name:"pid" help:"The relay's process id, which is 1 in its container."`
}

func (c *drainCommand) Run() error {
	if runtime.GOOS != "linux" {
		return errors.New("drain works on Linux only")
	}
	own, err := os.Stat("/proc/self/exe")
	if err != nil {
		return err
	}
	// Outside a container, or in a Pod that shares its processes, number 1 is something else.
	theirs, err := os.Stat(fmt.Sprintf("/proc/%d/exe", c.PID))
	if err != nil {
		return fmt.Errorf("cannot tell what process %d is: %w", c.PID, err)
	}
	if !os.SameFile(own, theirs) {
		return fmt.Errorf("process %d does not run this program, so it was left alone", c.PID)
	}
	process, err := os.FindProcess(c.PID)
	if err != nil {
		return err
	}
	return process.Signal(syscall.SIGTERM)
}
