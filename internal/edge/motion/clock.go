package motion

import (
	"math"
	"slices"
	"time"
)

// A host steps its world evenly or not, and its messages arrive with jitter either way. So the
// encoder dates each moment by whichever of a few likely times lets it predict a sample of the rows best.

const (
	// sampledRows is how many rows judge a time.
	sampledRows = 12
	// unevenCost is about the bits that it takes to name a time that is out of step.
	unevenCost = 12
)

func ticks(d time.Duration) uint32 { return uint32(min(d, time.Hour) * ClockRate / time.Second) }

// date gives each message a time. Those that follow each other share one, until a row comes again.
func (e *Encoder) date(s *stream, batch []*Message) {
	for len(batch) > 0 {
		e.moment++
		n := 0
		for ; n < len(batch) && (n == 0 || !e.repeats(batch[n])); n++ {
			for i := range batch[n].Pieces {
				batch[n].Pieces[i].Row.moment = e.moment
			}
		}
		time := e.timeOf(s, batch[:n])
		for _, m := range batch[:n] {
			m.time = time
			for i := range m.Pieces {
				if r := m.Pieces[i].Row; r.time != time {
					r.time, r.step, r.sentAt = time, (time-r.time)*uint32(count(!r.sentAt.IsZero())), m.At
				}
			}
		}
		e.time, e.datedAt, batch = time, batch[0].At, batch[n:]
	}
}

func (e *Encoder) repeats(m *Message) bool {
	return slices.ContainsFunc(m.Pieces, func(p Piece) bool { return p.Row.moment == e.moment })
}

func (e *Encoder) timeOf(s *stream, moment []*Message) uint32 {
	at := moment[0].At
	lead, moving := e.gather(s, moment)
	if lead == nil {
		return e.time + ticks(max(at.Sub(e.datedAt), 0))
	}
	elapsed, mean := ticks(max(at.Sub(lead.sentAt), 0)), max(ticks(lead.Interval), 1)
	// A late message is more likely than a missing one, until it is well into the next interval.
	inStep := func(step uint32) uint32 { return lead.time + step*max((elapsed+step/4)/step, 1) }
	candidates := make([]uint32, 0, 6)
	if sameRound := ticks(at.Sub(e.datedAt).Abs()) < mean/3; sameRound && int32(e.time-lead.time) > 0 {
		candidates = append(candidates, e.time)
	}
	if step := lead.step; step > mean/3 && step < 3*mean {
		candidates = append(candidates, inStep(step), lead.time+step)
	}
	even := len(candidates)
	if candidates = append(candidates, inStep(mean)); len(e.judges) == 0 {
		return candidates[0]
	}
	best, least := candidates[0], math.MaxInt
	try := func(time uint32, even bool) {
		cost := e.costAt(time)*moving/len(e.judges) + unevenCost*costUnit*count(!even)
		if cost < least {
			best, least = time, cost
		}
	}
	for i, time := range candidates {
		if i == 0 || time != candidates[i-1] {
			try(time, i < even)
		}
	}
	if fitted := e.refine(e.refine(best)); int32(fitted-lead.time) > int32(mean/8) && fitted-lead.time < 4*max(elapsed, mean) && fitted != best {
		try(fitted, false)
	}
	return best
}

// judge is a row that has been moving, with the part that shows it best.
type judge struct {
	forecast
	part   *part
	former predictor
}

// gather returns the first row that has been sent before and how many are moving, and picks the judges among those.
func (e *Encoder) gather(s *stream, moment []*Message) (lead *Row, moving int) {
	e.judges, e.moving = e.judges[:0], e.moving[:0]
	for _, m := range moment {
		for i := range m.Pieces {
			p := &m.Pieces[i]
			if lead == nil && !p.Row.sentAt.IsZero() {
				lead = p.Row
			}
			if p.Moved && p.mode == modeCoded && p.HasMotion() {
				e.moving = append(e.moving, p)
			}
		}
	}
	defer clear(e.moving)
	for i := 0; i < len(e.moving); i += (len(e.moving) + sampledRows - 1) / sampledRows {
		p := e.moving[i]
		base := &s.slot(p.Row.id).base
		if t := base.past(p.shape); t != nil && t.count > 1 {
			index := max(slices.IndexFunc(p.shape.parts, func(p part) bool { return p.aided }), 0)
			e.judges = append(e.judges, judge{
				forecast{shape: p.shape, track: t, sample: p.sample, curves: &e.curves}, &p.shape.parts[index], predictor(base.marks[len(p.shape.numbers)+index]),
			})
		}
	}
	return lead, len(e.moving)
}

func (e *Encoder) costAt(time uint32) (total int) {
	var guess [mostNumbers]int32
	for i := range e.judges {
		j := &e.judges[i]
		j.curves.fit(j.track, time)
		_, cost := j.choose(j.part, j.former, guess[:j.part.n])
		total += cost
	}
	return total
}

// refine moves a time by how far the middle judge is ahead of its prediction, along its path.
func (e *Encoder) refine(time uint32) uint32 {
	var guess [mostNumbers]int32
	leads := make([]float64, 0, sampledRows)
	for i := range e.judges {
		j := &e.judges[i]
		by, size := j.former, len(j.sample)
		if by == hold || !j.offers(j.part, by) {
			by = nearLine
		}
		j.curves.fit(j.track, time)
		j.predict(j.part, by, guess[:j.part.n])
		var along, square float64
		for axis := range j.part.n {
			n := j.part.first + axis
			period := j.shape.numbers[n].period
			step := float64(difference(j.track.samples[n], j.track.samples[size+n], period))
			along, square = along+step*float64(difference(j.sample[n], guess[axis], period)), square+step*step
		}
		const leastStep = 4 // below which rounding hides the time
		if square >= leastStep*leastStep {
			leads = append(leads, along/square*float64(j.track.times[0]-j.track.times[1]))
		}
	}
	if len(leads) == 0 {
		return time
	}
	slices.Sort(leads)
	return time + uint32(int32(min(max(leads[len(leads)/2], -longestReach), longestReach)))
}
