package pipeline

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/games/outline"
	"snaprelay/internal/edge/motion"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/policy"
	"snaprelay/shaping"
	"snaprelay/world"
)

// pollAfter is how long packets may go unanswered before one is sent only to draw an acknowledgement.
const pollAfter = 250 * time.Millisecond

// outlined sends each of the host's messages whole and in order, with its motion rounded and predicted.
//
// Its packets pass through the shaper like any message. What the link has no room for is the
// motion of the rows that matter least, which the player's end then carries forward.
type outlined struct {
	idleSource
	ranked
	comparison
	outliner outline.Outliner
	outline  outline.Outline
	encoder  *motion.Encoder
	shaper   *shaping.Shaper
	overhead world.Overhead
	options  Options

	rationed   bool // the config or an override withholds motion, whatever room there is
	overridden bool
	density    density
	gathering  gathering
	channels   map[uint8]*channel
	budget     budget
	roll       roll
	lastWords  map[uint64]*lastWord

	reviewedAt, pollAt time.Time
	batch              []*motion.Message
	packets            []world.Message
}

// passing is a message on its way through the lane.
type passing struct {
	world.Message
	state *motion.Message // nil unless it travels in a packet
	word  *lastWord       // nil unless the next of its kind replaces it
}

func newOutlined(now time.Time, o Options, outliner outline.Outliner, client adapters.Conn, totals *Totals) *outlined {
	l := &outlined{
		ranked: newRanked(o, totals), comparison: comparison{newMotionChooser(), meter{overhead: client.Overhead()}},
		outliner: outliner, overhead: client.Overhead(),
		channels: map[uint8]*channel{}, lastWords: map[uint64]*lastWord{},
	}
	l.encoder = motion.NewEncoder(world.Deviation{})
	l.rankFor(now, l)
	l.configure(o)
	greet(outliner, client)
	return l
}

func (l *outlined) configure(o Options) {
	l.options, l.rationed = o, withholds(o)
	l.setPolicy(o.Policy)
	l.encoder.SetTolerance(o.Policy.ToleranceIn(l.scale))
}

func (l *outlined) attach(shaper *shaping.Shaper) {
	if l.shaper == nil {
		l.shaper, shaper.Recycle = shaper, l.left
	}
}

func (l *outlined) fromHost(now time.Time, m world.Message, shaper *shaping.Shaper) error {
	l.attach(shaper)
	if !now.Equal(l.reviewedAt) {
		l.reviewedAt = now
		l.review(now, shaper)
	}
	next := l.read(now, m)
	if logWarnings(l.log, l.outliner); l.outline.Removes {
		clear(l.lastWords)
		l.roll.removedAt = now
	}
	if next.state == nil {
		l.totals.Bytes.AfterPolicy += uint64(len(m.Data))
	}
	if next.state == nil && len(l.gathering.messages) == 0 {
		return l.send(now, next)
	}
	if l.gathering.add(now, next) {
		return l.flush(now)
	}
	return nil
}

// read takes a message apart, if it is state and that is the cheaper way for it.
func (l *outlined) read(now time.Time, m world.Message) passing {
	defer l.totals.Decode.since(time.Now())
	plain := passing{Message: m}
	l.outline.Reset(m)
	if err := l.outliner.Outline(now, m, &l.outline); err != nil {
		l.undecodable(err)
		return plain
	}
	if len(l.outline.Rows) == 0 {
		return plain
	}
	l.markOwn()
	state, err := l.encoder.Take(now, m, &l.outline)
	if err != nil {
		l.undecodable(err)
		return plain
	}
	l.enter(now, state, m.Data)
	fit, sparse := !l.rationed && !l.overridden && len(m.Data) <= largestWhole, l.density.sparse(now, state)
	if !sparse {
		l.meter.fromHost(now, len(m.Data), fit)
	}
	if fit && (sparse && !l.backedUp() || l.chooser.whole && l.budget.waiting == 0) {
		if word := l.noteWord(state); word != nil {
			word.asItIs, word.lostBefore = true, l.shaper.Link().Probes.Lost
		}
		if !sparse {
			l.meter.sentWhole(now, len(m.Data))
		}
		return plain
	}
	if fit && l.chooser.comparing && !sparse {
		l.meter.imagine(m)
	}
	return passing{Message: world.Message{Channel: m.Channel, Delivery: state.Delivery}, state: state, word: l.noteWord(state)}
}

// backedUp reports whether more waits for the link than it carries in a moment.
func (l *outlined) backedUp() bool {
	return float64(l.shaper.Waiting()) > float64(l.shaper.Rate())*backedUp.Seconds()+float64(l.overhead.Payload)
}

func (l *outlined) fromPlayer(now time.Time, m world.Message) world.Message {
	l.meter.link.spokeAt = now
	if locator, ok := l.outliner.(outline.Locator); ok {
		if position, found := locator.Locate(m); found {
			l.placePlayer(position)
		}
	}
	return m
}

func (l *outlined) fromReceiver(m world.Message) {
	var understood bool
	if key, divisor, ok := rebuild.ParseDivisor(m); ok {
		understood = l.changeOverride(key&motion.KeyMask, func(o *policy.Override) { o.Divisor = divisor }) == nil
	} else if understood = l.encoder.Acknowledge(m.Data); understood {
		l.meter.acknowledgement(len(m.Data))
	}
	if !understood {
		l.table.Counters[world.Undecodable]++
	}
}

func (l *outlined) changeOverride(key world.Key, change func(*policy.Override)) error {
	err := l.ranked.changeOverride(key, change)
	l.overridden = l.overridden || l.Override(key).Divisor > 1
	return err
}

func (l *outlined) schedule(now time.Time, shaper *shaping.Shaper) (time.Time, error) {
	l.attach(shaper)
	shaper.Observe(now)
	l.budget.overtakers = shaper.Overtakers(l.budget.overtakers[:0]) // which would otherwise pile up
	if due := l.gathering.due(); !due.IsZero() && !now.Before(due) {
		if err := l.flush(now); err != nil {
			return time.Time{}, err
		}
	}
	for _, step := range [...]func(time.Time) error{l.release, l.sweep, l.poll} {
		if err := step(now); err != nil {
			return time.Time{}, err
		}
	}
	return earliest(l.gathering.due(), l.pollAt, l.roll.sweepAt), nil
}

func (l *outlined) poll(now time.Time) error {
	if !l.encoder.Unanswered() {
		l.pollAt = time.Time{}
	}
	if l.pollAt.IsZero() || now.Before(l.pollAt) {
		return nil
	}
	return l.forward(now, l.encoder.Poll(l.packets[:0]))
}

func (l *outlined) pumped(now time.Time) time.Time {
	l.meter.catchUp(now)
	for _, c := range l.channels {
		if c.free() && len(c.held) > 0 {
			return now
		}
	}
	return time.Time{}
}

// close hands over all that waits, since the last of it may be reliable.
func (l *outlined) close(*shaping.Shaper) {
	now := l.reviewedAt
	_ = l.flush(now) // after an error the connection is past saving
	for _, c := range l.channels {
		c.last = nil
	}
	_ = l.release(now)
}

// idleSource gives the shaper no packets of its own to ask for, and has it measure the link all the same.
type idleSource struct{}

func (idleSource) LeadDue() bool                             { return false }
func (idleSource) Open(world.Room)                           {}
func (idleSource) Lead(bool) bool                            { return false }
func (idleSource) Add(world.Update) world.Fit                { return world.Full }
func (idleSource) Size() int                                 { return 0 }
func (idleSource) EndRound()                                 {}
func (idleSource) Seal(into []world.Message) []world.Message { return into }
func (idleSource) Sent(time.Time, world.Update)              {}
