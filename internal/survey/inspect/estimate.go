package inspect

import (
	"cmp"
	"time"

	"snaprelay/internal/survey/recording"
)

const (
	// maxReplayed is how many players stand for all of them, and maxReplayedBytes how much of their traffic together.
	maxReplayed      = 8
	maxReplayedBytes = 8 << 20
	// Messages that are closer than shortestStep were sent together, for up to longestBurst.
	longestBurst = 4 * time.Millisecond
)

// comparison sends one player's messages in each way.
type comparison struct {
	direct, native, frames *replay

	joined, burst, last time.Duration
}

func newComparison(s scene, joined recording.Entry) *comparison {
	hello := joined.Hello
	hello.Channels = max(hello.Channels, 1)
	return &comparison{
		direct: newReplay(hello, s.direct), native: newReplay(hello, s.native), frames: newReplay(hello, s.frames),
		joined: joined.At, burst: joined.At, last: joined.At,
	}
}

func (c *comparison) ways() []*replay { return []*replay{c.direct, c.native, c.frames} }

func (c *comparison) see(e recording.Entry) {
	pause := time.Duration(0)
	if e.At-c.last > shortestStep || e.At-c.burst > longestBurst {
		pause, c.burst = e.At-c.burst, e.At
	}
	c.last = e.At
	for _, r := range c.ways() {
		r.wait(pause)
		r.offer(e)
	}
}

// estimate replays the first players, and adds to a trial what that cost and what they got.
func estimate(src source, s scene, trial *Trial) error {
	var all []*comparison
	var end time.Duration
	bytes := 0
	playing := map[uint32]*comparison{}
	_, err := src.each(func(e recording.Entry) error {
		switch c := playing[e.Player]; {
		case e.Kind == recording.Joined && len(all) < maxReplayed:
			c = newComparison(s, e)
			all, playing[e.Player] = append(all, c), c
		case c != nil:
			if bytes > maxReplayedBytes && e.At-end > shortestStep || bytes > 2*maxReplayedBytes {
				return errEnough
			}
			if c.see(e); isParting(e) {
				delete(playing, e.Player)
			}
			bytes += len(e.Message.Data)
		case len(playing) == 0 && len(all) == maxReplayed:
			return errEnough
		}
		end = e.At
		return nil
	})
	for _, c := range playing {
		c.see(recording.Entry{Kind: recording.PlayerLeft, At: end})
	}

	var direct, native, frames traffic
	var seconds float64
	var failure error
	for _, c := range all {
		direct, native, frames = direct.plus(c.direct.finish()), native.plus(c.native.finish()), frames.plus(c.frames.finish())
		seconds += max(c.last-c.joined, roundTrip).Seconds()
		failure = cmp.Or(failure, c.native.err, c.frames.err, c.direct.err)
		d := &trial.Differences
		d.Native, d.Frames = cmp.Or(d.Native, c.native.witness.objection()), cmp.Or(d.Frames, c.frames.witness.objection())
	}
	if failure != nil {
		trial.NoEstimate = "the relay would disconnect a player: " + failure.Error()
		return err
	}
	rates := func(direct, native, frames int64) Rates {
		return Rates{perSecond(direct, seconds), perSecond(native, seconds), perSecond(frames, seconds)}
	}
	trial.Estimate = Estimate{Players: len(all), Rates: rates(direct.down, native.down, frames.down), Upload: rates(direct.up, native.up, frames.up)}
	return err
}

func perSecond(bytes int64, seconds float64) int {
	if seconds <= 0 {
		return 0
	}
	return int(float64(bytes) / seconds)
}
