package presets

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"snaprelay/adapters/memory"
	"snaprelay/conf"
	"snaprelay/internal/lab/sim"
	"snaprelay/policy"
)

var lossy = memory.Link{Delay: 30 * time.Millisecond, Loss: 0.05}

func onEachPreset(t *testing.T, test func(t *testing.T, preset, output string)) {
	for _, preset := range policy.Presets() {
		t.Run(preset, func(t *testing.T) {
			onEachOutput(t, func(t *testing.T, output string) { test(t, preset, output) })
		})
	}
}

// wireRate returns the bytes a second that leave for the players during a job.
func (r *rig) wireRate(job func()) int {
	start := time.Now()
	_, before := r.front.Offered()
	job()
	_, after := r.front.Offered()
	return int(float64(after-before) / time.Since(start).Seconds())
}

func TestEachPresetCarriesALayoutGameWithinItsRate(t *testing.T) {
	const rate = 12_000 // the host sends 41 kB/s
	onEachPreset(t, func(t *testing.T, preset, output string) {
		s := startSwarm(t, 60, output, fmt.Sprintf("shaping: {rate: %dB/s}\npolicy: {preset: %s}", rate, preset))
		p := s.join()
		s.front.SetLinks(lossy, lossy)
		s.play(time.Second)
		if got := s.wireRate(func() { s.play(3 * time.Second) }); got > rate*105/100 || got < rate*3/4 {
			t.Errorf("%d bytes a second left, at a rate of %d", got, rate)
		}
		for _, o := range s.objects {
			if p.updates(o.ID) < 3 {
				t.Errorf("object %d had %d updates in 3 s", o.ID, p.updates(o.ID))
			}
		}
		s.expectSameWorld()
	})
}

func TestEachPresetCarriesTessera(t *testing.T) {
	trace := sim.Scene{Props: 60, Players: 2, Duration: 2 * time.Second, Seed: 1}.Trace()
	onEachPreset(t, func(t *testing.T, preset, output string) {
		r := startRelay(t, "tessera", output, fmt.Sprintf("shaping: {rate: 16kB/s}\npolicy: {preset: %s}", preset))
		host := sim.StartHost(r.host, sim.HostOptions{Trace: trace, Clients: 1})
		t.Cleanup(host.Close)
		client, conn := sim.NewClient(), r.dial()
		r.front.SetLinks(lossy, lossy)
		var playing sync.WaitGroup
		playing.Go(func() { _ = client.Play(t.Context(), conn) }) // an early end shows in the verdict
		t.Cleanup(playing.Wait)

		<-host.Rested()
		time.Sleep(3 * time.Second)
		if verdict := client.Judge(host.Truth(client.ID())); verdict.Err() != nil || verdict.Events == 0 || verdict.OwnRecords == 0 {
			t.Errorf("%+v", verdict)
		}
	})
}

func TestEachPresetPassesAnUnknownGameThrough(t *testing.T) {
	onEachPreset(t, func(t *testing.T, preset, output string) {
		s := newSwarm(startRelay(t, conf.NoGame, output, fmt.Sprintf("shaping: {rate: 20kB/s}\npolicy: {preset: %s}", preset)), 5)
		p := s.join()
		s.measure(2 * time.Second)
		expectAbout(t, "snapshots in 2 s", p.updates(0), 40)
		s.expectSameWorld()
	})
}
