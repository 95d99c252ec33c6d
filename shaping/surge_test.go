package shaping

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

// offer plays some rounds at a demand in bytes a second.
func (m *match) offer(demand, rounds int) outcome {
	m.plan = slices.Repeat([]world.Update{{Object: &world.Object{Key: 50}}}, int(float64(demand)*m.period.Seconds())/50)
	return m.play(time.Duration(rounds) * m.period)
}

// surge plays a join's burst, a quiet second, and then a demand that rises to peak and stays there. Of that
// last part it returns the queues met, the share of datagrams that were lost, and the share of the link used.
func surge(t *testing.T, capacity, peak int, fps float64, seed uint64) (queues []time.Duration, lost, used float64) {
	m := newMatch(t, wan(capacity, 0.02), 0, 20, 0, fps, seed)
	m.offer(2_000, 2)
	rounds := 1 + int(seed%2)
	m.offer(capacity*(2+int(seed%3))/rounds, rounds)
	m.offer(capacity/8, 20)
	datagrams, wire := m.datagrams, m.wire
	for round := range 70 {
		demand := float64(peak) * min(0.4+float64(round)/16, 1) * (0.9 + 0.2*m.random.Float64())
		queues = append(queues, m.offer(int(demand), 1).queues...)
	}
	slices.Sort(queues)
	return queues, 1 - float64(len(queues))/float64(m.datagrams-datagrams), float64(m.wire-wire) / 3.5 / float64(capacity)
}

func TestASurgeOnANarrowLinkIsCutInTime(t *testing.T) {
	const seeds = 20
	for _, peak := range []int{45_000, 60_000} {
		for _, fps := range []float64{30, 60, 1000} {
			var queue time.Duration
			var lost, used float64
			for seed := range uint64(seeds) {
				q, l, u := surge(t, 40_000, peak, fps, seed)
				queue, lost, used = queue+q[len(q)*9/10]/seeds, lost+l/seeds, used+u/seeds
			}
			if queue > 85*ms || lost > 0.065 || used < 0.9 {
				t.Errorf("%d B/s, %v fps: queue %v, %.3f lost, %.2f of the link", peak, fps, queue, lost, used)
			}
		}
	}
}

func TestASurgeOnACleanLinkLeavesWhateverTheFrameRate(t *testing.T) {
	for i, fps := range frameRates() {
		for _, hertz := range []int{20, 30} {
			m := newMatch(t, netem.Link{Delay: 15 * ms}, 0, hertz, 0, fps, uint64(i))
			m.offer(100_000, 2*hertz)
			const surges = 12
			var mean outcome
			for range surges {
				m.offer(20_000, hertz+m.random.IntN(hertz))
				o := m.offer(100_000, 2*hertz)
				mean.share, mean.waited = mean.share+o.share/surges, mean.waited+o.waited/surges
			}
			mean.wantUnharmed(t, fmt.Sprintf("%v fps, %d Hz", fps, hertz), 0.98, 5*ms)
		}
	}
}

func TestADeepBufferThatTheStartFilledIsSoonEmpty(t *testing.T) {
	for i, fps := range frameRates() {
		link := wan(40_000, 0.02)
		link.Queue = 2 * time.Second
		m := newMatch(t, link, 0, 20, 450_000, fps, uint64(i))
		m.play(4 * time.Second)
		if o := m.play(4 * time.Second); o.queues[len(o.queues)-1] > 150*ms || o.state < 100_000 {
			t.Errorf("%v fps: queue up to %v, with %d bytes of state in 4 s", fps, o.queues[len(o.queues)-1], o.state)
		}
	}
}
