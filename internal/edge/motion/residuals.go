package motion

import (
	"slices"

	"snaprelay/games/outline"
)

// Residuals of one kind behave alike.
const (
	kindPosition = iota
	kindRate
	kindRotation
	kindRaw
	kinds

	mostExpected     = 8
	residualContexts = kinds * 3 * 2 * 2 * (mostExpected + 1)
	// switchCost is about the bits that it takes to name another predictor than last time.
	switchCost = 2
)

func (p *part) kind() int {
	switch {
	case p.form == formRaw:
		return kindRaw
	case p.meaning == outline.Position:
		return kindPosition
	case p.meaning == outline.Velocity || p.meaning == outline.Spin:
		return kindRate
	}
	return kindRotation
}

// surprise is how much larger a row's residuals have been so far than last time. A collision disturbs them all.
type surprise struct{ bits, numbers int }

var noMarks [2 * mostNumbers]uint8

// motion codes an update's sample. That of a row which leaves its motion out is only partly filled in.
func (p *pass) motion(u *update, base *baseline) {
	s, given := u.shape, u.sample
	u.sample, u.marks = p.packet.room(s)
	copy(u.sample, given)
	f := forecast{shape: s, track: base.past(s), sample: u.sample, curves: &p.curves}
	if p.before.shape != nil && p.before.shape.signature == s.signature && p.before.mode < modeHeld {
		f.before = p.before.sample
	}
	last := noMarks[:]
	switch {
	case f.track == nil:
		if u.mode = modeCoded; f.before != nil {
			last = p.before.marks
		}
	case s.moving == 0:
		u.mode, last = modeStill, base.marks
	default:
		if last = base.marks; slices.Equal(u.sample[:s.moving], f.track.samples[:s.moving]) {
			u.mode = modeStill
		}
		if u.mode = mode(p.tree(ctxMode+4*(4*int(base.mode)+int(p.before.mode)), 2, int(u.mode))); u.mode == modeStill {
			copy(u.sample[:s.moving], f.track.samples)
		}
	}
	var sofar surprise
	for i := range s.parts {
		if part := &s.parts[i]; u.mode == modeCoded || part.first >= s.moving {
			u.marks[len(s.numbers)+i] = uint8(p.part(&f, part, predictor(last[len(s.numbers)+i]), last[part.first:][:part.n], u.marks[part.first:], &sofar))
		}
	}
}

// part codes a predictor and what it misses by. last has the classes of the residuals last time, and classes gets the new ones.
func (p *pass) part(f *forecast, part *part, former predictor, last, classes []uint8, sofar *surprise) predictor {
	if f.track != nil {
		f.curves.fit(f.track, p.time)
	}
	var room [mostNumbers]int32
	guess, sample, kind := room[:part.n], f.sample[part.first:][:part.n], part.kind()
	by := former
	if !p.Decoding() {
		by, _ = f.choose(part, former, guess)
	}
	if by = predictor(p.tree(ctxPredictor+8*(8*kind+int(former)), 3, int(by))); !f.offers(part, by) {
		p.fail(errDamaged)
		return hold
	}
	if f.predict(part, by, guess); part.flips() && p.bit(ctxFlip+count(part.meaning == outline.Basis), dot(guess, sample) < 0) {
		negate(guess)
	}
	// The largest component of a unit vector comes last, since the others all but give it away.
	top, mean := -1, 0
	if part.form == formUnit {
		top = largest(guess)
	}
	for i, class := range last {
		mean += int(class) * count(i != top)
	}
	mean = 4 * mean / max(part.n-count(top >= 0), 1)
	coded := 0
	for i := range part.n {
		if i == top {
			continue
		}
		usual := (4*int(last[i]) + mean) / 2 // in quarters, like the next
		expected := min(max((usual+sofar.bits*4/(sofar.numbers*4+2)+2)/4, 0), largestClass)
		place := count(sofar.numbers > 0) + count(coded > 0)
		context := (((kind*3+place)*2+count(last[i] == 0))*2+count(by != former))*(mostExpected+1) + min(expected, mostExpected)
		period := f.shape.numbers[part.first+i].period
		residual := p.number(ctxResidual+context*numberContexts, expected, difference(sample[i], guess[i], period))
		if guess[i] += residual; period != 0 {
			guess[i] += period * p.number(ctxTurns, 0, (sample[i]-guess[i])/period)
		}
		classes[i] = uint8(classOf(residual))
		if coded++; last[i] != 0 || residual != 0 || mean == 0 { // an axis that never moves says nothing of the others
			sofar.bits, sofar.numbers = sofar.bits+4*int(classes[i])-usual, sofar.numbers+1
		}
	}
	if top >= 0 {
		guess[top], classes[top] = implied(guess, top, part.length, guess[top] < 0), uint8(mean/4)
		guess[top] += p.number(ctxImplied, 0, sample[top]-guess[top])
	}
	copy(sample, guess)
	return by
}

func negate(vector []int32) {
	for i := range vector {
		vector[i] = -vector[i]
	}
}

// choose returns the predictor that takes the fewest bits, and about how many. It overwrites guess.
func (f *forecast) choose(p *part, former predictor, guess []int32) (best predictor, least int) {
	if least = 1 << 30; f.offers(p, former) {
		if best, least = former, f.cost(p, former, guess); least <= switchCost*costUnit {
			return best, least
		}
	}
	for by := range predictors {
		if by == former || !f.offers(p, by) {
			continue
		}
		if cost := f.cost(p, by, guess) + switchCost*costUnit; cost < least {
			best, least = by, cost
		}
	}
	return best, least
}

// costUnit is the cost of one bit.
const costUnit = 4

func (f *forecast) cost(p *part, by predictor, guess []int32) (cost int) {
	sample := f.sample[p.first:][:p.n]
	if f.predict(p, by, guess); p.flips() && dot(guess, sample) < 0 {
		negate(guess)
	}
	for i, c := range sample {
		cost += costOf(difference(c, guess[i], f.shape.numbers[p.first+i].period))
	}
	return cost
}

// costOf is about log2(1 + 2|residual|).
func costOf(residual int32) int {
	n := 1 + 2*min(abs(int64(residual)), 1<<28)
	class := classOf(int32(n)) - 1
	return costUnit*class + int(n<<2>>class&3)
}
