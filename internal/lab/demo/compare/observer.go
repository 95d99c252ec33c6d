package compare

import (
	"context"
	"errors"
	"fmt"
	"time"

	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/server"
)

const (
	// A player lags when state arrives so much later than the link's delay that its picture runs out of snapshots.
	laggingAfter = sim.DisplayDelay / 2
	// It is stalled when its newest state is stalledAfter older than the link's delay.
	stalledAfter  = time.Second
	usualPatience = 10 * time.Second
	// The page colours a body from offMM of error. farOffMM is half a crate.
	offMM, farOffMM = 50, 250
)

// observer watches one player's screen and link, from visit to visit.
type observer struct {
	patience time.Duration // how far behind the player gets before it leaves
	visit    *visit
	offered  uint64    // by the visit so far
	newest   time.Time // when the host made the visit's newest state, or zero
	drops    int
	recent   window
}

func (o *observer) observe(v *visit, now moment) pane {
	p := pane{Status: joining, Own: -1, Bodies: make([]*pose, len(now.bodies))}
	if v == nil {
		return p
	}
	if v != o.visit {
		if o.visit != nil && !errors.Is(context.Cause(o.visit), errReconfigured) {
			o.drops++
		}
		*o = observer{patience: o.patience, visit: v, drops: o.drops}
	}
	t := tally{at: now.at}
	o.listen(&t, now)
	o.look(&p, &t, now)
	sum := o.recent.add(t)

	behind := now.at.Sub(v.began)
	if !o.newest.IsZero() {
		behind = now.at.Sub(o.newest)
	}
	if behind > o.patience {
		v.leave(fmt.Errorf("gave up when %v behind", o.patience))
	}
	p.Drops, p.Wire, p.BehindMS = o.drops, sum.rate(), milliseconds(behind)
	age := sum.ownAgeMS.value()
	switch {
	case v.Err() != nil:
		p.Status, p.Reason = disconnected, context.Cause(v).Error()
		return p
	case behind > stalledAfter+now.delay && v.client.ID() != 0:
		p.Status = stalled
	case o.newest.IsZero():
		return p
	default:
		p.Status = verdict(sum.errorMM.value(), age, now.delay)
	}
	p.ErrorMM, p.OwnAgeMS = sum.errorMM.value(), age
	return p
}

// verdict judges a player to whom state is arriving. What it sees counts before how late that comes.
func verdict(errorMM, ownAgeMS *float64, delay time.Duration) status {
	switch {
	case errorMM != nil && *errorMM >= farOffMM:
		return farOff
	case errorMM != nil && *errorMM >= offMM:
		return off
	case ownAgeMS == nil || *ownAgeMS > milliseconds(laggingAfter+delay):
		return lagging
	}
	return playing
}

// listen counts what has crossed the link since the last frame.
func (o *observer) listen(t *tally, now moment) {
	_, offered := o.visit.proxy.Offered()
	t.bytes, o.offered = offered-o.offered, offered
	for _, c := range o.visit.client.TakeLog().Corrections {
		if c.Accepted {
			o.newest = now.host.TimeOf(c.Tick)
			t.ownAgeMS.add(mean{milliseconds(c.At.Sub(o.newest)), 1})
		}
	}
}

// look copies the client's picture, and measures its shown error as the benchmark does.
func (o *observer) look(p *pane, t *tally, now moment) {
	client, opening := o.visit.client, now.host.Opening
	for i, truth := range now.bodies {
		id := opening.ID(i)
		shown, known := client.Shown(id, now.view)
		if !known {
			if i < opening.Players || !client.Has(id) {
				continue
			}
			shown = opening.At(0, i).Pose
		}
		p.Bodies[i] = poseOf(shown)
		if client.Simulates(id) {
			p.Own = i
		} else if truth != nil && truth.Moving() {
			t.errorMM.add(mean{1000 * float64(shown.Position.Distance(truth.Position)), 1})
		}
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// hostWatch measures what the host sends to one player, where all of it arrives: at the relay.
type hostWatch struct {
	player, bytes uint64
	recent        window
}

func (h *hostWatch) rate(relay *server.Server, now time.Time) float64 {
	players := relay.Players()
	if len(players) == 0 {
		return 0
	}
	newest := players[len(players)-1] // any other has vanished, and not timed out yet
	if newest.ID != h.player {
		*h = hostWatch{player: newest.ID}
	}
	before := h.bytes
	h.bytes = newest.Stats().Bytes.FromHost
	return h.recent.add(tally{at: now, bytes: h.bytes - before}).rate()
}
