package pipeline

import (
	"math"
	"time"

	"snaprelay/shaping"
)

const (
	// A comparison is won by whole messages when they cost less than winningShare of frames in streakNeeded spans
	// running. A decisive factor either way ends it sooner, and mostSpans at the latest. The first span only warms both up.
	winningShare = 0.97
	streakNeeded = 2
	decisive     = 1.6
	mostSpans    = 12

	// settlingSpans is how long the connection's coder gets to learn whole messages before they are judged.
	settlingSpans = 2
	// losingShare of what frames cost ends a time of whole messages.
	losingShare = 1.15
	// change is the factor by which a game must change to be compared again early.
	change = 2
	// Whole messages cannot be thinned out, so they need the rate to have room to spare.
	roomToStart, roomToStay = 0.6, 0.85
	// mostUnfit is the share of the host's state that may need frames regardless.
	mostUnfit = 0.25

	// The pause between comparisons doubles. It is wholePatience times as long after a win, when the next costs bytes.
	firstPause, longestPause = 8 * time.Second, 2 * time.Minute
	wholePatience            = 4
)

// span is what a player's state has cost for a short while. Costs are on the wire, in bytes a second.
type span struct {
	length time.Duration
	host   float64 // its messages of state
	unfit  float64 // of those, what could not go whole
	frames float64 // with their acknowledgements
	whole  float64 // as sent or, during a comparison, as imagined
}

// chooser decides whether a player's state goes whole or as frames. It compares the two
// only while frames are sent, since what whole messages would cost can be found without sending them.
type chooser struct {
	whole, comparing bool

	spans    int // since either changed
	streak   int // spans running that speak for the other way
	elapsed  time.Duration
	pause    time.Duration
	compared span // the last of the last comparison
	// correction is what whole messages have really cost for each byte imagined, as when compression is off.
	correction float64
	// ample is the share of the host's bytes below which frames are not compared at all, since that takes CPU.
	ample float64
}

func newChooser() chooser {
	return chooser{comparing: true, pause: firstPause / 2, correction: 1, ample: 1.0 / 16}
}

// newMotionChooser starts with no comparison. Packets of motion mostly save more than compression alone can.
func newMotionChooser() chooser { return chooser{pause: 2 * spanTime, correction: 1, ample: 1.0 / 6} }

func (c *chooser) judge(s span, rate float64) {
	c.spans, c.elapsed = c.spans+1, c.elapsed+s.length
	switch {
	case c.comparing:
		c.compare(s, rate)
	case c.whole:
		if c.outgrown(s, rate) || c.elapsed >= wholePatience*c.pause {
			c.enter(false, true)
		}
	case s.frames < c.ample*s.host:
	case c.elapsed >= c.pause:
		c.correction = 1 + (c.correction-1)*0.75 // it may have been a passing fault
		c.enter(false, true)
	case c.elapsed >= firstPause/2 && (s.host*change < c.compared.host || s.frames*c.compared.host > change*c.compared.frames*s.host):
		c.enter(false, true)
	}
}

func (c *chooser) enter(whole, comparing bool) {
	c.whole, c.comparing, c.spans, c.streak, c.elapsed = whole, comparing, 0, 0, 0
}

func (c *chooser) compare(s span, rate float64) {
	if c.spans == 1 {
		return
	}
	cost := s.whole * c.correction
	// Imagining takes time, and a coder that is still learning does not make up for this much.
	hopeless := cost > decisive*s.frames && (c.spans > streakNeeded || cost > decisive*decisive*s.frames)
	if c.streak++; cost >= winningShare*s.frames || cost > roomToStart*rate || s.unfit > mostUnfit*s.host {
		c.streak = 0
	}
	if won := c.streak == streakNeeded || c.streak > 0 && cost*decisive < s.frames; won || hopeless || c.spans >= mostSpans {
		c.compared, c.pause = s, min(max(2*c.pause, firstPause), longestPause)
		c.enter(won, false)
	}
}

// outgrown reports whether whole messages may have ceased to be the better way. One span that is a little dear proves nothing.
func (c *chooser) outgrown(s span, rate float64) bool {
	cost, frames := s.whole+s.frames, c.compared.frames
	grown := s.host > change*c.compared.host
	switch {
	case s.unfit > mostUnfit*s.host || grown && cost > decisive*frames:
		return true
	case c.spans <= settlingSpans:
		return false
	}
	// What other messages save may hide the cost of a game that has grown a lot.
	if cost <= losingShare*frames && cost <= roomToStay*rate && s.host <= change*change*c.compared.host {
		c.streak = 0
		return false
	}
	if c.streak++; c.streak < streakNeeded {
		return false
	}
	if sameGame := math.Abs(s.host-c.compared.host) < s.host/4; sameGame && c.spans <= mostSpans && c.compared.whole > 0 {
		c.correction = max(cost/c.compared.whole, 1)
	}
	return true
}

// comparison is a chooser with the meter that it judges by.
type comparison struct {
	chooser chooser
	meter   meter
}

// review judges each span of time that has been measured. All that was sent must have been flushed, and so have its true cost.
func (c *comparison) review(now time.Time, shaper *shaping.Shaper) {
	c.meter.link.roundTrip = shaper.Link().RoundTrip
	if s, ok := c.meter.take(now, shaper.Link().Saved); ok {
		if c.chooser.judge(s, float64(shaper.Rate())); !c.chooser.comparing {
			c.meter.dropShadows()
		}
	}
}
