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
