package main

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// tuneTimers widens the timer slack, unless the operator has chosen one. Go's monitor thread wakes every
// 20 µs plus the slack while any goroutine runs, which with the kernel's usual 50 µs takes a tenth of a
// busy relay's CPU. Datagrams never wait for a timer, and Go's own are only good to 1 ms.
func tuneTimers() {
	const usualNanoseconds, wideNanoseconds = 50_000, 500_000
	if slack, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0); slack == usualNanoseconds {
		// Go refuses this in a binary that was built with cgo, which then keeps the usual slack.
		_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, wideNanoseconds, 0)
	}
}
