package motion

import (
	"slices"

	"snaprelay/world"
)

// Where a link has no room for all motion, that of some rows is left out. The message still arrives with
// all its rows and exact bytes, and the player's end fills in the newest motion that it has, held or carried forward.

// Known reports whether the player's end is sure to have motion for a piece's row.
func (e *Encoder) Known(m *Message, p *Piece) bool {
	s := e.streamOf(m).slot(p.Row.id)
	return s.base.past(p.shape) != nil && s.base.owner == p.Row && s.latest.owner == p.Row && !p.Row.forgotten
}

// resting reports whether the baseline of a piece that is Known has its motion, which is then free.
func (e *Encoder) resting(m *Message, p *Piece) bool {
	return slices.Equal(p.sample[:p.shape.moving], e.streamOf(m).slot(p.Row.id).base.track.samples[:p.shape.moving])
}

// Cost returns about the bytes that a piece's motion takes.
func (e *Encoder) Cost(m *Message, p *Piece) float64 {
	switch {
	case !e.Known(m, p) && e.streamOf(m).slot(p.Row.id).base.shape == nil:
		return float64(len(p.exact)/8 + 2*len(p.sample))
	case !p.HasMotion() || p.mode != modeCoded || e.Known(m, p) && e.resting(m, p):
		return 0
	}
	return e.perRow
}

// Estimate returns about the bytes that a message takes.
func (e *Encoder) Estimate(m *Message) int {
	total := 0.0
	for i := range m.Pieces {
		total += e.Cost(m, &m.Pieces[i])
	}
	return int(total) + 1
}

// View tells how a piece would look with its motion left out.
func (e *Encoder) View(m *Message, p *Piece) world.View {
	view, _ := e.view(m, p)
	return view
}

func (e *Encoder) view(m *Message, p *Piece) (view world.View, best mode) {
	if !e.Known(m, p) {
		return world.View{Missing: true, Behind: true}, modeCoded
	}
	var room [mostNumbers]int32
	s, shown := e.streamOf(m).slot(p.Row.id), room[:len(p.sample)]
	u := update{shape: p.shape, mode: modeHeld, time: p.Row.time + ticks(max(m.At.Sub(p.Row.sentAt), 0))}
	if step := p.Row.step; step > 0 {
		u.time = p.Row.time + max((u.time-p.Row.time+step/2)/step, 1)*step
	}
	s.standIn(&u, shown)
	if view.Behind = !slices.Equal(shown[:p.shape.moving], p.sample[:p.shape.moving]); !view.Behind {
		// A row that has come to rest is sent until that is acknowledged.
		if view.Settled = e.resting(m, p); view.Settled {
			return view, modeHeld
		}
		return view, modeCoded
	}
	view.Deviation, u.mode = p.shape.deviation(shown, p.sample), modeCoasted
	s.standIn(&u, shown)
	coasted := p.shape.deviation(shown, p.sample)
	if p.Moved && coasted.Position*e.tolerance.Rotation+coasted.Rotation*e.tolerance.Position < view.Deviation.Position*e.tolerance.Rotation+view.Deviation.Rotation*e.tolerance.Position {
		view.Deviation, view.Coasting = coasted, true
		return view, modeCoasted
	}
	return view, modeHeld
}

// Omit leaves a piece's motion out if it can. It reports whether the client then lacks it, and how far off it is.
func (e *Encoder) Omit(m *Message, p *Piece) (off world.Deviation, lacking bool) {
	if !p.omissible() {
		return off, false
	}
	view, best := e.view(m, p)
	p.mode = best
	return view.Deviation, best != modeCoded && !e.resting(m, p)
}

// Restore undoes Omit, and what encoding has done, so that a message can be sent in full.
func (m *Message) Restore() {
	for i := range m.Pieces {
		m.Pieces[i].mode = modeCoded
	}
	m.Lost = false
}

// Omitted reports whether the piece's motion is left out.
func (p *Piece) Omitted() bool { return p.mode >= modeHeld }

// Size returns the piece's bytes in the host's message.
func (p *Piece) Size() int { return len(p.exact) }

// Outdated reports whether a later message has had one of this one's rows.
func (m *Message) Outdated() bool {
	return slices.ContainsFunc(m.Pieces, func(p Piece) bool { return p.Row.Newest != m })
}

// RowBytes returns about the bytes that a row which moves has taken lately.
func (e *Encoder) RowBytes() int { return int(e.perRow + 0.5) }
