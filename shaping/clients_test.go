package shaping

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

const ms = time.Millisecond

// match plays rounds of state through a whole shaper and an emulated link, to a client that reads once a frame.
type match struct {
	*rig
	link   *memory.Model
	random *rand.Rand
	period time.Duration
	plan   []world.Update

	fps     float64
	jitter  time.Duration // the most that is added to each datagram, which keep their order
	hitch   time.Duration // the longest frame, which comes about once a second
	frameAt time.Time

	roundAt  time.Time
	carried  int // of the rig's wire bytes
	unprobed int
	probed   time.Time
	answers  []answer
	seen     outcome
}

type outcome struct {
	state  int             // bytes that left
	share  float64         // of those that were offered
	waited time.Duration   // in the relay, on average
	queues []time.Duration // met on the link
}

func newMatch(t *testing.T, link netem.Link, rate, hertz, demand int, fps float64, seed uint64) *match {
	m := &match{
		rig: newRig(t, rate, true), link: memory.NewModel(link, seed, 0), random: rand.New(rand.NewPCG(seed, 5)),
		period: time.Second / time.Duration(hertz), fps: fps,
		plan: slices.Repeat([]world.Update{{Object: &world.Object{Key: 50}}}, demand/hertz/50),
	}
	m.frameAt, m.roundAt = m.now.Add(time.Duration(m.random.Int64N(int64(50*ms)))), m.now.Add(-m.period)
	m.flushed = m.carry
	return m
}

func (m *match) carry() {
	size := m.wire - m.carried
	m.carried = m.wire
	state := m.bytesOn(stateChannel)
	m.sent = m.sent[:0]
	m.seen.state += state
	m.seen.waited += time.Duration(state) * m.now.Sub(m.roundAt)
	arrival, carried := m.link.Carry(size-memory.HeaderBytes, m.now)
	if carried {
		m.seen.queues = append(m.seen.queues, arrival.Sub(m.now)-m.link.Link.Delay)
	}
	if m.unprobed += size; m.unprobed < adapters.ProbeBytes && m.now.Sub(m.probed) < adapters.ProbeInterval {
		return
	}
	m.probed, m.unprobed = m.now, 0
	if m.stats.Probes.Sent++; !carried || m.random.Float64() < m.link.Link.Loss {
		return
	}
	arrival = arrival.Add(time.Duration(m.random.Float64() * float64(m.jitter)))
	for m.frameAt.Before(arrival) {
		if m.frameAt = m.frameAt.Add(time.Duration(float64(time.Second) / m.fps)); m.random.Float64() < 1/m.fps {
			m.frameAt = m.frameAt.Add(time.Duration(m.random.Float64() * float64(m.hitch)))
		}
	}
	m.answers = append(m.answers, answer{m.stats.Probes.Sent, m.now, m.frameAt.Add(m.link.Link.Delay)})
}

func (m *match) play(d time.Duration) outcome {
	m.seen = outcome{}
	offered := 0
	for end := m.now.Add(d); m.now.Before(end); {
		for p := &m.stats.Probes; len(m.answers) > 0 && !m.answers[0].at.After(m.now); m.answers = m.answers[1:] {
			p.Answered++
			p.Lost, p.Latest = m.answers[0].number-p.Answered, m.answers[0].at.Sub(m.answers[0].sent)
		}
		if m.now.Sub(m.roundAt) >= m.period {
			m.roundAt, m.leadDue = m.now, true
			m.Schedule(slices.Clone(m.plan), Round{Start: m.now, Period: m.period})
			offered += 50 * len(m.plan)
		}
		m.run(min(4*ms, m.roundAt.Add(m.period).Sub(m.now)))
	}
	m.seen.share = float64(m.seen.state) / float64(offered)
	m.seen.waited /= time.Duration(max(m.seen.state, 1))
	slices.Sort(m.seen.queues)
	return m.seen
}

func (o outcome) wantUnharmed(t *testing.T, name string, share float64, wait time.Duration) {
	t.Helper()
	if o.share < share || o.waited > wait {
		t.Errorf("%s: %.3f of the state left, after %v on average", name, o.share, o.waited)
	}
}

// frameRates are near the hosts' rates, where the lateness of an answer drifts slowly.
func frameRates() []float64 {
	if testing.Short() {
		return []float64{20.2, 29, 144}
	}
	return []float64{20, 20.2, 24, 29, 29.9, 30.1, 31, 59.7, 60.2, 144}
}

func TestAClientThatAnswersOnceAFrameCostsACleanLinkNothing(t *testing.T) {
	for i, fps := range frameRates() {
		for _, hertz := range []int{10, 20, 30, 60} {
			for _, c := range []struct {
				rate, demand int
				delay        time.Duration
			}{{0, 60_000, 0}, {0, 450_000, 0}, {0, 450_000, 40 * ms}, {2_000_000, 20_000, 15 * ms}} {
				m := newMatch(t, netem.Link{Delay: c.delay}, c.rate, hertz, c.demand, fps, uint64(i))
				name := fmt.Sprintf("%v fps, %d Hz, %+v", fps, hertz, c)
				m.play(time.Second/2).wantUnharmed(t, name+", at first", 0.7, m.period/2)
				m.play(time.Second/2).wantUnharmed(t, name+", soon", 0.99, 15*ms)
				m.play(10*time.Second).wantUnharmed(t, name, 0.999, 2*ms)
			}
		}
	}
}

func TestHitchesAndJitterCostACleanLinkLittle(t *testing.T) {
	for i, fps := range frameRates() {
		for name, c := range map[string]struct {
			hitch, jitter time.Duration
			loss          float64
		}{
			"hitches": {hitch: 250 * ms}, "Wi-Fi": {jitter: 30 * ms, loss: 0.01}, "bad Wi-Fi": {jitter: 80 * ms, loss: 0.03}, "both": {150 * ms, 40 * ms, 0.01},
		} {
			for _, hertz := range []int{30, 60} {
				m := newMatch(t, netem.Link{Delay: 15 * ms, Loss: c.loss}, 0, hertz, 200_000, fps, uint64(i))
				m.hitch, m.jitter = c.hitch, c.jitter
				m.play(time.Second)
				m.play(20*time.Second).wantUnharmed(t, fmt.Sprintf("%s, %v fps, %d Hz", name, fps, hertz), 0.95, 3*ms)
			}
		}
	}
}

func TestTheCutAtARouteChangeIsUndone(t *testing.T) {
	for i, fps := range frameRates() {
		m := newMatch(t, netem.Link{Delay: 10 * ms}, 0, 30, 200_000, fps, uint64(i))
		m.play(2 * time.Second)
		for _, delay := range []time.Duration{30 * ms, 10 * ms, 60 * ms, 140 * ms, 20 * ms, 90 * ms} {
			m.link.Link.Delay = delay
			name := fmt.Sprintf("%v fps, to %v", fps, delay)
			m.play(2*time.Second).wantUnharmed(t, name+", at first", 0.75, 15*ms)
			m.play(22*time.Second).wantUnharmed(t, name, 0.99, 2*ms)
		}
	}
}

func TestANarrowLinkIsFilledWhateverTheFrameRate(t *testing.T) {
	for i, fps := range frameRates() {
		for _, capacity := range []int{40_000, 256_000} {
			for _, buffer := range []time.Duration{40 * ms, 100 * ms, 2 * time.Second} {
				link := wan(capacity, 0.02)
				link.Queue = buffer
				m := newMatch(t, link, 0, 20, 450_000, fps, uint64(i))
				m.play(4 * time.Second)
				before := m.wire
				o := m.play(20 * time.Second)
				used, queue := float64(m.wire-before)/20/float64(capacity), o.queues[len(o.queues)*9/10]
				if used < 0.75 || used > 1.15 || queue > 90*ms {
					t.Errorf("%v fps, %d B/s, %v of buffer: %.2f of the link, queue %v", fps, capacity, buffer, used, queue)
				}
			}
		}
	}
}

func TestHeavyJitterDoesNotStarveASmallGame(t *testing.T) {
	const seeds = 30
	rates, share := frameRates(), 0.0
	for seed := range seeds {
		m := newMatch(t, netem.Link{Delay: 15 * ms, Loss: 0.03}, 0, 30, 40_000, rates[seed%len(rates)], uint64(seed))
		m.jitter = 80 * ms
		m.play(time.Second)
		share += m.play(10*time.Second).share / seeds
	}
	if share < 0.7 {
		t.Errorf("%.3f of the state left", share)
	}
}
