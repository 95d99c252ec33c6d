package motion

// All that decides a prediction is integers, so that every platform agrees.

// ClockRate is the ticks in a second of the time by which samples are dated. That time is the
// encoder's invention: it takes whatever makes the motion smooth.
const ClockRate = 16000

const (
	// depth is how many samples of a row are remembered.
	depth = 7
	// longestReach bounds the times that prediction spans.
	longestReach = 1 << 18
	weightBits   = 20
	mostWeight   = 1 << 27
)

// predictor names a way to carry a part's past forward.
type predictor uint8

// A curve through neighbouring samples follows a bounce sooner, and one through distant ones magnifies their rounding less.
const (
	hold predictor = iota
	nearLine
	nearCurve
	farLine
	farCurve
	byRate     // the mean of the row's own rate, then and now
	likeBefore // the numbers of the row before
	predictors
)

var samplesNeeded = [...]int{nearLine: 2, nearCurve: 3, farLine: 3, farCurve: 5}

// track is a row's past, newest first.
type track struct {
	count   int
	times   [depth]uint32
	samples []int32
}

func (t *track) sample(age, size int) []int32 { return t.samples[age*size:][:size] }

// add keeps at most so many samples. One that is no later than the newest starts the track again.
func (t *track) add(time uint32, sample []int32, most int) {
	size := len(sample)
	if len(t.samples) != most*size {
		t.samples, t.count = make([]int32, most*size), 0
	}
	if gap := int32(time - t.times[0]); gap <= 0 || gap >= longestReach {
		t.count = 0
	}
	t.count = min(t.count+1, most)
	copy(t.times[1:], t.times[:])
	copy(t.samples[size:], t.samples)
	t.times[0] = time
	copy(t.samples, sample)
}

// curve is a prediction as the newest sample, plus so much of its difference from each of two others.
type curve struct {
	ages    [2]int
	weights [2]int64
}

// curves holds those of one track at one time. Most rows of a packet have the same.
type curves struct {
	count   int
	times   [depth]uint32
	time    uint32
	elapsed int64
	of      [farCurve + 1]curve
}

func (c *curves) fit(t *track, time uint32) {
	if c.count == t.count && c.time == time && c.times == t.times {
		return
	}
	*c = curves{count: t.count, times: t.times, time: time, elapsed: min(max(int64(int32(time-t.times[0])), -longestReach), longestReach)}
	far := max((t.count-1)/2, 1)
	c.of[nearLine], c.of[nearCurve] = c.through(1, 0), c.through(1, 2)
	c.of[farLine], c.of[farCurve] = c.through(max(min(t.count-1, depth/2), 1), 0), c.through(far, 2*far)
}

func (c *curves) through(first, second int) curve {
	if first >= c.count {
		return curve{}
	}
	weight := func(above, below int64) int64 { return min(max(above<<weightBits/below, -mostWeight), mostWeight) }
	t, a := c.elapsed, int64(c.times[0]-c.times[first])
	if second == 0 || second >= c.count {
		return curve{[2]int{first}, [2]int64{weight(-t, a)}}
	}
	b := int64(c.times[0] - c.times[second])
	return curve{[2]int{first, second}, [2]int64{weight(-t*(t+b), a*(b-a)), weight(t*(t+a), b*(b-a))}}
}

// forecast is all from which one row's sample is predicted.
type forecast struct {
	shape  *shape
	track  *track  // nil if the row has no past in this shape
	before []int32 // the sample of the row before, if that has this shape
	sample []int32 // as far as it has been coded
	curves *curves
}

func (f *forecast) offers(p *part, by predictor) bool {
	switch {
	case by == likeBefore:
		return f.before != nil
	case by == hold:
		return true
	case f.track == nil:
		return false
	case by == byRate:
		return p.aided
	}
	return by <= farCurve && f.track.count >= samplesNeeded[by]
}

// predict fills in the guess for a part, by a predictor that is on offer.
func (f *forecast) predict(p *part, by predictor, guess []int32) {
	size := len(f.shape.numbers)
	switch {
	case by == likeBefore:
		copy(guess, f.before[p.first:])
		return
	case f.track == nil:
		clear(guess)
		return
	}
	newest, numbers := f.track.sample(0, size), f.shape.numbers[p.first:]
	switch copy(guess, newest[p.first:]); by {
	case hold:
	case byRate:
		for i := range guess {
			n := &numbers[i]
			guess[i] += int32(((int64(newest[n.rate])+int64(f.sample[n.rate]))*f.curves.elapsed*n.travel + 1<<travelBits) >> (travelBits + 1))
		}
	default:
		c := &f.curves.of[by]
		extend(p, numbers, guess, f.track.sample(c.ages[0], size)[p.first:], f.track.sample(c.ages[1], size)[p.first:], c.weights)
	}
}

// extend moves a part's newest numbers along a curve through two older samples.
func extend(p *part, numbers []number, guess, first, second []int32, weights [2]int64) {
	signs := [2]int32{1, 1}
	if p.flips() {
		if dot(guess, first) < 0 {
			signs[0] = -1
		}
		if dot(guess, second) < 0 {
			signs[1] = -1
		}
	}
	for i, newest := range guess {
		period := numbers[i].period
		change := weights[0]*int64(difference(signs[0]*first[i], newest, period)) + weights[1]*int64(difference(signs[1]*second[i], newest, period))
		guess[i] += int32((change + 1<<(weightBits-1)) >> weightBits)
	}
	if p.form != formUnit {
		return
	}
	// A line leaves the sphere, and most of its error is in doing so.
	if length := root(max(dot(guess, guess), 0)); length > 0 && length != p.length {
		for i, c := range guess {
			guess[i] = int32((int64(c)*p.length<<8/length + 1<<7) >> 8)
		}
	}
}

// flips reports whether a part means the same with the opposite sign.
func (p *part) flips() bool { return p.form == formUnit && p.n == 4 }

func dot(a, b []int32) (sum int64) {
	for i, c := range a {
		sum += int64(c) * int64(b[i])
	}
	return sum
}

// difference returns a − b, the short way round if they have a period.
func difference(a, b, period int32) int32 {
	d := a - b
	if half := period / 2; period != 0 && (d > half || d < -half) {
		if d %= period; d > half {
			d -= period
		} else if d < -half {
			d += period
		}
	}
	return d
}
