package conf

import "testing"

func TestTheTotalOfQueuesLeavesRoomForOnePlayersOrWarns(t *testing.T) {
	for limits, want := range map[string]int{
		"players: 9":                256 << 20,
		"queue_bytes: 128MiB":       256 << 20,
		"queue_bytes: 1GiB":         2 << 30,
		"Total-Queue-Bytes: 8 MB":   8_000_000,
		"total_queue_bytes: 1.5GiB": 3 << 29,
	} {
		config := withOutput(Native) + "limits: {" + limits + "}"
		expectEqual(t, mustParse(t, config).Limits.TotalQueueBytes, want)
		expectWarnings(t, config)
	}
	expectWarnings(t, withOutput(Native)+"limits: {queue_bytes: 64MiB, total_queue_bytes: 32MiB}",
		"relay.yaml:3: limits.total_queue_bytes: is less than limits.queue_bytes (64MiB)")
}
