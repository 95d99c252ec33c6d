package operations

import (
	"testing"

	"snaprelay/adapters"
	"snaprelay/conf"
)

func (r *rig) setRate(id uint64, rate int) {
	r.t.Helper()
	await(r.t, "the player is admitted", func() bool { return r.Player(id) != nil })
	must(r.t, r.Player(id).SetRate(patient(r.t), rate))
}

func TestSlowPlayersStayWithinTheTotalLoseNothingAndHoldUpNobody(t *testing.T) {
	t.Parallel()
	const limit = 4 << 20
	r, download := start(t, "limits: {total_queue_bytes: 4MiB}"), events(60, 33_000)
	slow := []player{r.join(conf.ENet), r.join(conf.ENet), r.join(conf.WebRTC)}
	for i, p := range slow {
		r.setRate(uint64(i+1), 8000)
		p.host.send(download...)
	}
	await(t, "the host is slowed", func() bool { return r.Queues().Slowed == len(slow) })

	fast := r.join(conf.ENet)
	fast.host.send(download...)
	fast.client.expect(download...)
	fast.expectServed()
	if queues := r.Queues(); queues.Bytes < limit/4 || queues.Bytes > limit {
		t.Errorf("the queues are at %+v", queues)
	}
	for i := range slow {
		r.setRate(uint64(i+1), 0)
	}
	for _, p := range slow {
		p.client.expect(download...)
	}
	await(t, "the queues are empty", func() bool { return r.Queues().Bytes == 0 && r.Queues().Slowed == 0 })
}

func TestALowerTotalEndsWhoeverHoldsMost(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, transport string) {
		r := start(t, "")
		light := r.join(transport)
		r.setRate(1, 8000)
		heavy := r.join(transport)
		r.setRate(2, 8000)
		light.host.send(events(10, 30_000)...)
		heavy.host.send(events(5, 400_000)...)
		await(t, "both wait in the relay", func() bool { return r.Queues().Bytes > 2_000_000 })

		cfg := *r.Config()
		cfg.Limits.TotalQueueBytes = 1 << 20
		report, err := r.Reload(&cfg)
		if must(t, err); len(report.NeedRestart)+len(report.NewPlayersOnly) > 0 {
			t.Errorf("the reload reports %+v", report)
		}
		heavy.host.awaitEnd()
		r.awaitLog(`"player":2`, "disconnecting player", "limits.total_queue_bytes")
		r.setRate(1, 0)
		light.client.expect(events(10, 30_000)...)
		await(t, "the queues are empty", func() bool { return r.Queues().Bytes == 0 })
		if evictions := r.Queues().Evictions; evictions != 1 {
			t.Errorf("%d players were disconnected", evictions)
		}
	})
}

func TestAMessageCountsBeforeItIsWhole(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{conf.ENet, conf.WebRTC} {
		r := start(t, "limits: {total_queue_bytes: 1MiB}")
		p, bystander := r.join(transport), r.join(transport)
		streamer := p.client.Conn.(adapters.Streamer)
		must(t, streamer.Begin(events(1, 3_000_000)[0]))
		streamer.Release(2_000_000)
		p.client.Flush()
		p.host.awaitEnd()
		r.awaitLog("disconnecting player", "limits.total_queue_bytes")
		bystander.expectServed()
	}
}
