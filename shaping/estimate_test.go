package shaping

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/internal/lab/netem"
)

// flow sends at the estimator's rate over an emulated link, to a client that answers once a tick.
type flow struct {
	*estimator
	link    *memory.Model
	random  *rand.Rand
	now     time.Time
	demand  float64
	stall   time.Duration // the longest that the client is busy between answers
	free    time.Time
	tokens  float64
	probes  adapters.Probes
	probed  time.Time
	answers []answer
}

type answer struct {
	number   uint64
	sent, at time.Time
}

func newFlow(link netem.Link, configured int, seed uint64) *flow {
	now := time.Unix(0, 0)
	return &flow{estimator: newEstimator(now, configured), link: memory.NewModel(link, seed, 0), random: rand.New(rand.NewPCG(seed, 9)), now: now, free: now, demand: 1e6}
}

// run returns the mean rate sent, and the 90th percentile of the queueing delay.
func (f *flow) run(d time.Duration) (rate float64, queue time.Duration) {
	const step, packet = time.Millisecond, 600
	sent, delays := 0, []time.Duration{0}
	for end := f.now.Add(d); f.now.Before(end); f.now = f.now.Add(step) {
		for ; len(f.answers) > 0 && !f.answers[0].at.After(f.now); f.answers = f.answers[1:] {
			a := f.answers[0]
			f.probes.Answered++
			f.probes.Lost, f.probes.Latest = a.number-f.probes.Answered, f.now.Sub(a.sent)
		}
		for f.tokens += min(f.observe(f.now, f.probes), f.demand) * step.Seconds(); f.tokens > 0; f.tokens -= packet {
			sent += packet
			f.path.spend(packet)
			arrival, carried := f.link.Carry(packet-memory.HeaderBytes, f.now)
			if carried {
				delays = append(delays, arrival.Sub(f.now)-f.link.Link.Delay)
			}
			if f.now.Sub(f.probed) < adapters.ProbeInterval {
				continue
			}
			f.probed = f.now
			if f.probes.Sent++; carried && f.random.Float64() >= f.link.Link.Loss {
				for !f.free.After(arrival) {
					f.free = f.free.Add(time.Second/60 + time.Duration(f.random.Float64()*float64(f.stall)))
				}
				f.answers = append(f.answers, answer{f.probes.Sent, f.now, f.free.Add(f.link.Link.Delay)})
			}
		}
	}
	slices.Sort(delays)
	return float64(sent) / d.Seconds(), delays[len(delays)*9/10]
}

func wan(rate int, loss float64) netem.Link {
	return netem.Link{Delay: 40 * time.Millisecond, Loss: loss, Rate: rate, Queue: 100 * time.Millisecond}
}

func (f *flow) wantToFill(t *testing.T, name string, capacity int) {
	t.Helper()
	rate, queue := f.run(20 * time.Second)
	t.Logf("%s: %.2f of the link, queue %v", name, rate/float64(capacity), queue)
	if rate < 0.75*float64(capacity) || rate > 1.15*float64(capacity) || queue > 70*time.Millisecond {
		t.Errorf("%s: sent %.0f B/s on a link of %d, with %v of queue", name, rate, capacity, queue)
	}
}

func TestTheRateFindsTheLink(t *testing.T) {
	deep := wan(100_000, 0)
	deep.Queue = 2 * time.Second
	for name, link := range map[string]netem.Link{
		"tight": wan(40_000, 0.02), "home": wan(256_000, 0.02), "lossy": wan(256_000, 0.05), "deep buffer": deep,
	} {
		for seed := range uint64(4) {
			f := newFlow(link, 0, seed)
			f.run(2 * time.Second)
			f.wantToFill(t, name, link.Rate)
		}
	}
}

func TestItBacksOffWithinASecondAndProbesBackUp(t *testing.T) {
	f := newFlow(wan(256_000, 0.02), 220_000, 1)
	if rate, _ := f.run(10 * time.Second); rate < 219_000 || rate > 221_000 {
		t.Errorf("with 2%% random loss the configured 220 kB/s became %.0f", rate)
	}
	f.link.Link.Rate = 60_000
	f.run(time.Second / 2)
	if rate, _ := f.run(time.Second / 2); rate > 60_000 {
		t.Errorf("half a second after the link fell to 60 kB/s, %.0f B/s were sent", rate)
	}
	f.wantToFill(t, "narrowed", 60_000)
	f.link.Link.Rate = 256_000
	if f.run(6 * time.Second); f.rate != 220_000 {
		t.Errorf("six seconds after the link recovered the rate is %.0f", f.rate)
	}
}

func TestALinkThatDropsWithoutQueueingIsFollowedByItsLoss(t *testing.T) {
	link := wan(100_000, 0)
	link.Queue = 10 * time.Millisecond
	f := newFlow(link, 1_000_000, 1)
	f.run(3 * time.Second)
	if rate, _ := f.run(20 * time.Second); rate < 70_000 || rate > 160_000 {
		t.Errorf("sent %.0f B/s through a policer of 100 kB/s", rate)
	}
}

func TestAnOutageOrALongerRouteDoesNotCostTheRate(t *testing.T) {
	f := newFlow(wan(0, 0), 200_000, 1)
	f.run(2 * time.Second)
	f.link.Link.Loss = 1
	if rate, _ := f.run(1500 * time.Millisecond); rate > 100_000 {
		t.Errorf("%.0f B/s went into an outage", rate)
	}
	f.link.Link.Loss = 0
	f.run(400 * time.Millisecond)
	if rate, _ := f.run(time.Second); rate < 195_000 {
		t.Errorf("%.0f B/s after an outage", rate)
	}
	f.link.Link.Delay *= 2
	f.run(2500 * time.Millisecond)
	if rate, _ := f.run(time.Second); rate < 195_000 {
		t.Errorf("%.0f B/s after the route grew longer", rate)
	}
}

func TestADelayWhileNextToNothingIsSentDoesNotCostTheRate(t *testing.T) {
	for seed := range uint64(8) {
		f := newFlow(wan(0, 0), 200_000, seed)
		f.demand = 7_000
		f.run(time.Second)
		f.link.Link.Delay *= 2
		for range 40 {
			if f.run(50 * time.Millisecond); f.rate != 200_000 {
				t.Fatalf("a trickle of 7 kB/s met a delay, and the rate fell to %.0f", f.rate)
			}
		}
	}
}

func TestABusyClientIsNotTakenForANarrowLink(t *testing.T) {
	for _, stall := range []time.Duration{50 * time.Millisecond, 150 * time.Millisecond, 300 * time.Millisecond} {
		f := newFlow(wan(0, 0), 200_000, 1)
		f.run(time.Second)
		f.stall = stall
		if rate, _ := f.run(30 * time.Second); rate < 140_000 {
			t.Errorf("with stalls of up to %v, %.0f B/s were sent of 200 kB/s", stall, rate)
		}
	}
}
