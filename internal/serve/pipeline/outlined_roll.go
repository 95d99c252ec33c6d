package pipeline

import (
	"encoding/binary"
	"time"

	"snaprelay/games/outline"
	"snaprelay/internal/edge/motion"
	"snaprelay/world"
)

const (
	sweepInterval = 100 * time.Millisecond
	// A row is forgotten after forgetAfter without a mention, or sooner once a message may have removed its object.
	forgetAfter, removedAfter = 5 * time.Second, 500 * time.Millisecond
	// A kind of message has stopped after so many of its intervals, and at least leastSilence.
	silentIntervals = 3
	leastSilence    = 150 * time.Millisecond
	// standInKey is beyond those of rows.
	standInKey = motion.KeyMask + 1
)

// roll keeps the table in step with the rows that have motion, for the policy and the operator.
type roll struct {
	notes      world.Notes[mention]
	round      uint64
	planning   bool
	stampedAt  time.Time
	sweepAt    time.Time // zero while there are no rows
	removedAt  time.Time
	standIn    *world.Object
	state      world.State
	version    [8]byte
	everything [1]world.Update // stands for a round of which nothing has left
}

// mention is an object's newest piece, and the last rounds in which that could be sent and was chosen.
type mention struct {
	message         *motion.Message
	piece           *motion.Piece
	offered, chosen uint64
	omitted         bool
}

// markOwn applies the rules that make an object the player's.
func (l *outlined) markOwn() {
	for i := 0; i < len(l.outline.Rows) && len(l.settings.Rules) > 0; i++ {
		row := &l.outline.Rows[i]
		if o := l.table.Find(row.Key & motion.KeyMask); o != nil && o.Treatment.Owned {
			row.Own = true
		}
	}
}

// enter gives the table the objects of a message that has just been outlined.
func (l *outlined) enter(now time.Time, m *motion.Message, data []byte) {
	r := &l.roll
	if period := m.Pieces[0].Row.Interval; l.table.Newest() == nil || now.Sub(r.stampedAt) > max(burstGap, period/2) {
		r.stampedAt = now
		l.table.Advance(&world.Stamp{Period: period}, false)
	}
	if r.sweepAt.IsZero() {
		r.sweepAt = now.Add(sweepInterval)
	}
	for i := range m.Pieces {
		if p := &m.Pieces[i]; p.HasMotion() {
			l.update(m, p, &l.outline.Rows[p.Outlined], data)
		}
	}
}

func (l *outlined) update(m *motion.Message, p *motion.Piece, row *outline.Row, data []byte) {
	r, o := &l.roll, p.Row.Object
	if o == nil {
		if o, _ = l.table.Add(p.Row.Key, row.Traits); o == nil {
			return // beyond the table's limit, a row is sent without being ranked
		}
		p.Row.Object = o
	} else if o.Traits != row.Traits {
		l.table.Describe(o, row.Traits)
	}
	if row.Own {
		l.table.SetRole(o, world.Owned)
	} else {
		l.table.SetRole(o, world.Watched)
	}
	note := r.notes.For(o)
	if note.message, note.piece = m, p; !p.Moved && o.State.Stamp != nil {
		l.table.Repeat(o, l.table.Newest())
		return
	}
	// The table tells a change by the record, and the row itself may change without moving.
	binary.LittleEndian.PutUint32(r.version[:], o.Version+1)
	r.state = world.State{Stamp: l.table.Newest(), Record: r.version[:]}
	pose, placed := row.Pose(data)
	if r.state.Pose = pose; placed {
		r.state.Has = world.HasPose
	}
	l.table.Update(o, &r.state)
	if anchor := l.table.Anchor; row.Own && placed && (anchor == nil || anchor == r.standIn || anchor.Role != world.Owned) {
		l.table.Anchor = o
	}
}

// placePlayer follows a player whom the client moves, and the host therefore never lists.
func (l *outlined) placePlayer(position world.Vec3) {
	r := &l.roll
	if r.standIn == nil {
		if r.standIn, _ = l.table.Add(standInKey, world.Traits{}); r.standIn == nil {
			return
		}
	}
	if l.table.Place(r.standIn, world.Pose{Position: position, Rotation: world.Identity}); l.table.Anchor == nil {
		l.table.Anchor = r.standIn
	}
}
