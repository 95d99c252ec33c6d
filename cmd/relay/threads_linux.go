package main

import (
	"context"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// followLoad sets GOMAXPROCS until ctx ends, unless the operator has.
func followLoad(ctx context.Context) {
	if os.Getenv("GOMAXPROCS") != "" {
		return
	}
	ticker := time.NewTicker(loadInterval)
	defer ticker.Stop()
	defer runtime.SetDefaultGOMAXPROCS()
	var t threads
	for before, used := time.Now(), cpuTime(); ctx.Err() == nil; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
		now, total, was := time.Now(), cpuTime(), t.single()
		t.note((total - used).Seconds() / now.Sub(before).Seconds())
		if before, used = now, total; t.single() && !was {
			runtime.GOMAXPROCS(1)
		} else if was && !t.single() {
			runtime.SetDefaultGOMAXPROCS()
		}
	}
}

func cpuTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // every Linux has this clock
	return time.Duration(used.Nano())
}
