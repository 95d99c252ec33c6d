package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/serve/quota"
)

// usualHeadroom is the relay's GOGC. The garbage is messages, with no pointers to follow, so collecting it sooner is cheap.
const usualHeadroom = 50

// followHeap keeps the collector's headroom from growing with full queues or large worlds, until ctx ends.
// An operator who has set GOMEMLIMIT or GOGC has decided otherwise.
func followHeap(ctx context.Context, queues func() quota.Stats) {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return
	}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	allocated := sample[2].Value.Uint64()
	var rates [4]int // in each of the last seconds
	collected := nextCollection()
	for limit, percent := 0, usualHeadroom; ; {
		metrics.Read(sample)
		live := int(sample[0].Value.Uint64() + sample[1].Value.Uint64())
		// Each change stops the world for a moment.
		if next := memoryLimit(queues(), live); next != limit {
			limit = next
			debug.SetMemoryLimit(int64(limit))
		}
		// A short burst, as when a match begins, says nothing of what follows.
		if next := headroom(live, slices.Min(rates[:])); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
		select {
		case <-ticker.C:
			metrics.Read(sample)
			copy(rates[1:], rates[:])
			rates[0], allocated = int(sample[2].Value.Uint64()-allocated), sample[2].Value.Uint64()
		case <-collected:
			collected = nextCollection()
		case <-ctx.Done():
			return
		}
	}
}

// nextCollection returns a channel that is closed when the collector has run.
func nextCollection() <-chan struct{} {
	collected := make(chan struct{})
	runtime.AddCleanup(new(*byte), func(c chan struct{}) { close(c) }, collected)
	return collected
}

// headroom returns GOGC for a heap that takes in so many bytes a second. Tables of objects make little
// garbage, and half as much again as they hold would be filled only slowly, to save little work.
func headroom(live, allocating int) int {
	const seconds, leastBytes, step = 4, 5 << 20, 2
	percent := 100 * max(seconds*allocating, leastBytes) / max(live, 1)
	return min(percent/step*step+step, usualHeadroom)
}

// memoryLimit gives queues a quarter of headroom, and all else that is live the usual half.
// A fixed limit would have a relay with many players and large worlds collect without pause.
func memoryLimit(queues quota.Stats, live int) int {
	const fixed = 32 << 20
	rest := max(live-queues.Bytes, 0)
	// A small limit on queues is no reason to collect early, and the rest can grow much between two looks.
	room := max(queues.Limit, conf.DefaultLimits().TotalQueueBytes)
	return fixed + max(room+room/4, queues.Bytes+queues.Bytes/4+rest+rest/2)
}
