package inspect

import (
	"cmp"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/survey/recording"
)

const (
	// roundTrip is that of the link in an estimate, which loses nothing and has no cap.
	roundTrip = 80 * time.Millisecond
	// shortestStep is how late a timer fires.
	shortestStep = 200 * time.Microsecond
	// A silence is replayed until all has settled, and then for a sample of what it costs. The rest costs the same.
	settling, idleSample = 35 * time.Second, 15 * time.Second
)

// epoch is the start of virtual time.
var epoch = time.Unix(1<<30, 0)

// traffic is wire bytes to and from a player.
type traffic struct{ down, up int64 }

func (t traffic) plus(u traffic) traffic { return traffic{t.down + u.down, t.up + u.up} }

func (t traffic) times(factor float64) traffic {
	return traffic{int64(float64(t.down) * factor), int64(float64(t.up) * factor)}
}

// replay is one player's link on virtual time, with what stands at each end of it.
type replay struct {
	link         *enet.Rehearsal
	host, player station
	witness      *witness // or nil

	moment time.Duration // on the link's clock, of the messages that are being offered
	extra  traffic       // for the silence that was skipped, less the handshakes
	err    error
}

// newReplay has a way connect the link and the stations.
func newReplay(hello adapters.Hello, way func(*replay, adapters.Hello) error) *replay {
	r := new(replay)
	if r.err = way(r, hello); r.err == nil {
		r.moment, r.extra = r.link.Now(), r.sent().times(-1)
	}
	return r
}

func (r *replay) now() time.Time { return epoch.Add(r.link.Now()) }

func (r *replay) sent() traffic {
	up, down := r.link.Sent()
	return traffic{down, up}
}

// offer gives a station a message, which leaves with the others of its moment.
func (r *replay) offer(e recording.Entry) {
	switch {
	case r.err != nil:
	case e.Kind == recording.FromHost:
		if r.witness != nil {
			r.witness.hostSent(r.now(), e.Message)
		}
		r.host.offer(e.Message)
	case e.Kind == recording.FromPlayer:
		r.player.offer(e.Message)
	}
}

// wait lets time pass.
func (r *replay) wait(pause time.Duration) {
	if pause == 0 || r.err != nil {
		return
	}
	if pause <= settling+idleSample {
		r.run(pause)
		return
	}
	r.run(settling)
	before := r.sent()
	r.run(idleSample)
	skipped := pause - settling - idleSample
	r.extra = r.extra.plus(r.sent().plus(before.times(-1)).times(skipped.Seconds() / idleSample.Seconds()))
}

// run takes a turn at the present moment, and every later one that falls within a span.
func (r *replay) run(span time.Duration) {
	next := r.moment
	for r.moment += span; r.err == nil && next < r.moment; {
		r.link.Advance(next)
		hostWake, hostErr := r.host.turn(r.now())
		playerWake, playerErr := r.player.turn(r.now())
		for _, m := range r.player.received() {
			if r.witness != nil {
				r.witness.clientGot(r.now(), m)
			}
		}
		r.err, next = cmp.Or(hostErr, playerErr), r.link.Due()
		for _, wake := range []time.Time{hostWake, playerWake} {
			if !wake.IsZero() {
				next = min(next, wake.Sub(epoch))
			}
		}
		next = max(next, r.link.Now()+shortestStep)
	}
}

// finish lets the last messages arrive, and returns what the link has carried.
func (r *replay) finish() (total traffic) {
	if r.wait(roundTrip); r.err == nil {
		total = r.sent().plus(r.extra)
	}
	if r.witness != nil {
		r.wait(longestDelay)
	}
	for _, s := range []station{r.host, r.player} {
		if s != nil {
			s.close()
		}
	}
	return total
}
