package main

import "golang.org/x/sys/windows"

// tuneTimers asks for a clock that is good to 1 ms. The usual one moves every 15.6 ms, too coarsely for round trips and pacing.
func tuneTimers() { _ = windows.TimeBeginPeriod(1) }
