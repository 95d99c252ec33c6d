package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/serve/quota"
)

// followQueues keeps the collector's headroom from growing with full queues, until stop is called.
// An operator who has set GOMEMLIMIT or GOGC has decided otherwise.
func followQueues(queues func() quota.Stats) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return stop
	}
	go func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for {
			sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
			metrics.Read(sample)
			debug.SetMemoryLimit(int64(memoryLimit(queues(), int(sample[0].Value.Uint64()+sample[1].Value.Uint64()))))
			select {
			case <-ticker.C:
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}

// memoryLimit gives queues a quarter of headroom, and all else that is live the usual half.
// A fixed limit would have a relay with many players and large worlds collect without pause.
func memoryLimit(queues quota.Stats, live int) int {
	const runtime = 32 << 20
	rest := max(live-queues.Bytes, 0)
	// A small limit on queues is no reason to collect early, and the rest can grow much between two looks.
	room := max(queues.Limit, conf.DefaultLimits().TotalQueueBytes)
	return runtime + max(room+room/4, queues.Bytes+queues.Bytes/4+rest+rest/2)
}
