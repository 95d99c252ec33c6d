package inspect

import (
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/frame"
	"snaprelay/games"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/survey/recording"
)

const (
	// maxReplayed is how many players stand for all of them.
	maxReplayed = 8
	// longestIdle is how much of a silence is replayed. The rest is skipped.
	longestIdle = 10 * time.Second
	// shortestStep is how late a timer fires. Messages closer together than this were sent together.
	shortestStep = 200 * time.Microsecond
)

// epoch is the start of virtual time.
var epoch = time.Unix(1<<30, 0)

// replay is one player's pipeline on virtual time.
type replay struct {
	loop         pipeline.Stepper
	client, host link
	now, wake    time.Time
	err          error
}

func newReplay(now time.Time, hello adapters.Hello, o pipeline.Options) (r *replay, err error) {
	r = &replay{now: now}
	r.client.overhead, r.host.overhead = enetOverhead, enetOverhead
	r.client.hello, r.host.hello = hello, hello
	if o.Frames != nil {
		r.client.overhead.Message++ // the envelope of relay connect
		r.client.overhead.Payload--
		if r.client.frames, err = frame.NewReceiver(*o.Frames); err != nil {
			return nil, err
		}
	}
	r.loop, err = pipeline.NewStepper(now, &r.client, &r.host, o)
	return r, err
}

// runUntil takes the turns that are due before a moment.
func (r *replay) runUntil(moment time.Time) {
	idle := r.now.Add(longestIdle)
	for r.err == nil {
		next := r.wake
		if answers := r.client.answers; len(answers) > 0 && (next.IsZero() || answers[0].at.Before(next)) {
			next = answers[0].at
		}
		if next.IsZero() {
			return
		}
		if soonest := r.now.Add(shortestStep); next.Before(soonest) {
			next = soonest
		}
		if !next.Before(moment) || next.After(idle) {
			return
		}
		r.now = next
		r.client.advance(next)
		r.host.advance(next)
		r.wake, r.err = r.loop.Turn(next)
	}
}

func (r *replay) see(e recording.Entry) {
	at := epoch.Add(e.At)
	if r.runUntil(at); r.err != nil {
		return
	}
	switch e.Kind {
	case recording.FromHost:
		r.host.inbox = append(r.host.inbox, e.Message)
	case recording.FromPlayer:
		r.client.stats.Upkeep += uint64(r.client.acknowledge(e.Message))
	}
	if r.wake.IsZero() || at.Before(r.wake) {
		r.wake = at
	}
}

// comparison sends one player's messages in each way.
type comparison struct {
	direct   meter
	lastSent time.Duration
	outputs  []*replay // native, then frames
}

func (c *comparison) see(e recording.Entry, flushesEachMessage bool) {
	for _, r := range c.outputs {
		r.see(e)
	}
	switch e.Kind {
	case recording.FromPlayer:
		c.direct.acknowledge(e.Message)
	case recording.FromHost:
		if flushesEachMessage || e.At-c.lastSent > shortestStep {
			c.direct.flush()
		}
		c.direct.add(len(e.Message.Data))
		c.lastSent = e.At
	}
}

// estimate replays the first players through the pipeline of the config's first listener.
func estimate(src source, game games.Game, cfg *conf.Config, flushesEachMessage bool) (Estimate, error) {
	l := cfg.Listen[0]
	ways := []pipeline.Options{{Upstream: "host", Game: game, Shaping: l.Shaping, Policy: l.Policy, Limits: cfg.Limits, Log: zerolog.Nop()}}
	if game != nil {
		ways = append(ways, ways[0])
		ways[1].Frames = pipeline.FrameSettings(game, l.Policy)
	}
	var present presence
	var all []*comparison
	connected := map[uint32]*comparison{}
	_, err := src.each(func(e recording.Entry) error {
		if e.Kind == recording.Joined && len(all) < maxReplayed {
			c := &comparison{direct: meter{overhead: enetOverhead}}
			all, connected[e.Player] = append(all, c), c
			for _, o := range ways {
				r, err := newReplay(epoch.Add(e.At), e.Hello, o)
				if err != nil {
					return err
				}
				c.outputs = append(c.outputs, r)
			}
		}
		if c := connected[e.Player]; c != nil {
			present.see(e)
			if c.see(e, flushesEachMessage); isParting(e) {
				delete(connected, e.Player)
			}
		}
		return nil
	})

	result := Estimate{Players: len(all)}
	var direct int64
	var shaped [2]int64
	for _, c := range all {
		direct += c.direct.bytes
		for i, r := range c.outputs {
			shaped[i] += r.client.bytes
			if r.loop.Close(); r.err != nil {
				result.Problem = r.err.Error()
			}
		}
	}
	result.Direct, result.Native, result.Frames = perSecond(direct, present.seconds), perSecond(shaped[0], present.seconds), perSecond(shaped[1], present.seconds)
	return result, err
}

func perSecond(bytes int64, seconds float64) int {
	if seconds <= 0 {
		return 0
	}
	return int(float64(bytes) / seconds)
}
