package main

import (
	"testing"

	"snaprelay/conf"
	"snaprelay/internal/serve/quota"
)

func TestTheMemoryLimitFitsTheManifestsAndYieldsToALargeWorld(t *testing.T) {
	const mib = 1 << 20
	total := conf.DefaultLimits().TotalQueueBytes
	if limit := memoryLimit(quota.Stats{Bytes: total, Limit: total}, total+64*mib); limit > 480*mib || limit < total+128*mib {
		t.Errorf("with full queues and 64 MiB else, the limit is %d MiB", limit/mib)
	}
	for _, queues := range []quota.Stats{{Limit: mib}, {Limit: total}, {Limit: 4 * total}} {
		if limit := memoryLimit(queues, 2000*mib); limit < 3000*mib {
			t.Errorf("with 2000 MiB that are no queues, the limit is %d MiB", limit/mib)
		}
	}
}

func TestOnlyALargeHeapWithLittleGarbageGetsLessHeadroom(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct{ live, allocating, want int }{
		{0, 0, 50}, {10 * mib, 0, 50}, {100 * mib, mib, 6}, {100 * mib, 20 * mib, 50}, {2000 * mib, mib, 2},
	} {
		if got := headroom(c.live, c.allocating); got != c.want {
			t.Errorf("%d MiB that take in %d a second: GOGC is %d, want %d", c.live/mib, c.allocating/mib, got, c.want)
		}
	}
}
