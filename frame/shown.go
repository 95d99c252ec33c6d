package frame

import (
	"sync"

	"snaprelay/world"
)

// shown is a picture as an entry holds it. Most of a large world is at rest, and a pose is then all of it.
type shown struct {
	whole    *picture // nil at rest
	pose     world.Pose
	tick     uint32
	strategy uint8
}

var pictures = sync.Pool{New: func() any { return new(picture) }}

func (h *shown) moving() bool { return h.strategy > numberOff }

func (h *shown) set(p *picture) {
	last := &p.track.Last
	if h.pose, h.tick, h.strategy = last.Pose, p.tick, p.strategy; !p.moving() && *last == (Sample{Pose: last.Pose}) {
		h.whole = freePicture(h.whole)
		return
	}
	if h.whole == nil {
		h.whole = pictures.Get().(*picture)
	}
	*h.whole = *p
}

func (h *shown) copyTo(p *picture) {
	if h.whole != nil {
		*p = *h.whole
	} else {
		*p = picture{track: Track{Last: Sample{Pose: h.pose}}, tick: h.tick, strategy: h.strategy}
	}
}

func freePicture(p *picture) *picture {
	if p != nil {
		pictures.Put(p)
	}
	return nil
}

// shownPose returns the reconstruction of an object at some tick, if its last update arrives.
func (s *Sender) shownPose(e *entry, tick uint32) world.Pose {
	if e.shown.whole == nil {
		return e.shown.pose
	}
	return s.poseAt(e.shown.whole, tick)
}

// show gives an entry the picture of an update, and keeps the one before until that is known to have arrived.
func (e *entry) show(p *picture) {
	if e.undecided = true; !e.known {
		e.fallback = freePicture(e.fallback)
	} else {
		if e.fallback == nil {
			e.fallback = pictures.Get().(*picture)
		}
		e.shown.copyTo(e.fallback)
	}
	e.shown.set(p)
}
