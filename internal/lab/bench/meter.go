package bench

import (
	"math"
	"slices"
	"time"

	"snaprelay/internal/lab/sim"
)

const progressTicks = sim.TickRate / 4

// tally is the running totals at one moment. A figure for a span is the difference of two.
type tally struct {
	at                 time.Time
	up, down           uint64
	position, rotation float64
	samples            int
}

func (t tally) since(from tally) Result {
	seconds, samples := t.at.Sub(from.at).Seconds(), float64(max(t.samples-from.samples, 1))
	r := Result{
		PositionMM:  (t.position - from.position) / samples * 1000,
		RotationDeg: (t.rotation - from.rotation) / samples * 180 / math.Pi,
		Samples:     t.samples - from.samples,
	}
	if seconds > 0 {
		r.Wire, r.WireUp = float64(t.down-from.down)/seconds, float64(t.up-from.up)/seconds
	}
	return r
}

// meter watches the link and the player's screen.
type meter struct {
	Case
	path      *path
	host      *sim.Host
	client    *sim.Client
	startTick uint32
	start     time.Time

	now, warm, end, reported tally
	cut                      outage
}

func newMeter(c Case, p *path, host *sim.Host, client *sim.Client) *meter {
	m := &meter{Case: c, path: p, host: host, client: client}
	m.startTick, m.start = host.Start()
	m.reported.at = m.start
	return m
}

// sample is called at the nth tick of the run.
func (m *meter) sample(n int, now time.Time) {
	m.cut.step(m.Case, m.path, now.Sub(m.start), now)
	m.now.at = now
	m.now.up, m.now.down = m.path.offered()
	m.compare((now.Sub(m.start) - sim.DisplayDelay - m.Link.Down.Delay).Seconds() * sim.TickRate)
	// The span starts and ends one tick after a snapshot, so that no burst lies on its edge.
	switch n - 1 {
	case sim.Ticks(warmUp):
		m.warm = m.now
	case len(m.Trace.Frames):
		m.end = m.now
	}
	if m.Progress != nil && n%progressTicks == 0 {
		recent := m.now.since(m.reported)
		m.Progress(Progress{now.Sub(m.start), m.Trace.Duration() + m.Rest, recent.Wire, recent.PositionMM, recent.Samples > 0})
		m.reported = m.now
	}
}

// compare adds up the error of each moving body at a view time, given in frames of the trace.
func (m *meter) compare(view float64) {
	frame := int(math.Floor(view))
	for body := range m.Trace.Bodies() {
		truth, id := m.Trace.At(frame, body), m.Trace.ID(body)
		if !truth.Moving() || m.client.Simulates(id) {
			continue
		}
		shown, ok := m.client.Shown(id, float64(m.startTick)+view)
		if !ok {
			shown = m.Trace.At(0, body).Pose
		}
		off := shown.Deviation(truth.Toward(m.Trace.At(frame+1, body).Pose, float32(view-float64(frame))))
		m.now.position += float64(off.Position)
		m.now.rotation += float64(off.Rotation)
		m.now.samples++
	}
}

func (m *meter) result(truth sim.Truth) Result {
	if m.end.at.IsZero() { // the rest was shorter than a round
		m.end = m.now
	}
	r := m.end.since(m.warm)
	r.Contender, r.Rate = m.Contender.Name, m.Contender.rateOn(m.Link)
	if cfg := m.Contender.Config; cfg != nil {
		r.Transport, r.Output = cfg.Listen[0].Transport, cfg.Listen[0].Output
	}
	waits := m.path.queue.between(m.warm.at, m.end.at)
	r.Batches, r.QueueP99MS, r.QueueMaxMS = len(waits), percentileMS(waits, 99), percentileMS(waits, 100)
	m.ownAge(&r, truth)
	return r
}

// arrival is one of the player's own records.
type arrival struct {
	tick     uint32
	made, at time.Time
}

func (a arrival) age() time.Duration { return a.at.Sub(a.made) }

func (m *meter) ownAge(r *Result, truth sim.Truth) {
	var arrivals []arrival
	for _, c := range m.client.Log().Corrections {
		if c.Accepted {
			arrivals = append(arrivals, arrival{c.Tick, m.host.TimeOf(c.Tick), c.At})
		}
	}
	fresh, recovered := m.cut.recovery(m.Link, arrivals)
	if recovered {
		r.Outage = &Recovery{FreshMS: fresh.at.Sub(m.cut.ended).Seconds() * 1000, Recovered: true}
	} else if m.Outage > 0 {
		r.Outage = &Recovery{}
	}
	pending := map[uint32]bool{}
	for tick := range truth.Own {
		frame := int(tick) - int(m.startTick)
		cutOff := recovered && !m.host.TimeOf(tick).Before(m.cut.began) && tick < fresh.tick
		if frame >= sim.Ticks(warmUp) && frame < len(m.Trace.Frames) && !cutOff {
			pending[tick] = true
		}
	}
	r.OwnSent = len(pending)
	var ages []time.Duration
	for _, a := range arrivals {
		if pending[a.tick] {
			delete(pending, a.tick)
			ages = append(ages, a.age())
		}
	}
	slices.Sort(ages)
	r.OwnArrived, r.OwnAgeP50MS, r.OwnAgeP99MS = len(ages), percentileMS(ages, 50), percentileMS(ages, 99)
}

// percentileMS returns the nearest-rank percentile of sorted durations, or zero if there are none.
func percentileMS(sorted []time.Duration, percent int) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[(len(sorted)*percent+99)/100-1].Seconds() * 1000
}
