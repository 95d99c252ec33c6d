package layout

import (
	"math"
	"time"

	"snaprelay/games/internal/fields"
	"snaprelay/games/outline"
	"snaprelay/world"
)

const (
	// largestDatagram is the most that ENet is sure to send in one piece, at its usual MTU.
	largestDatagram = 1360
	mostSpawned     = 1 << 16 // objects whose owner and prefab are kept

	// The silence that ends a round: one that has a tick and ids to go by, and any other.
	markedRoundGap, roundGap = 250 * time.Millisecond, 8 * time.Millisecond
)

// The first of the numbers that keys are mixed from.
const (
	keyOfKind = iota + 1
	keyOfID
	keyOfIndex
)

// outliner outlines the messages of one player.
type outliner struct {
	reader
	rounds         []round // by kind of snapshot
	player, avatar optional
	spawned        map[uint64]origin
}

// origin is what an object's spawn said of it.
type origin struct {
	owner  optional
	prefab string
}

// round follows the messages of one kind that the host sends together.
type round struct {
	heard        time.Time
	tick, leader optional
	place        int  // of the last message
	parted       bool // the round before had several
}

// NewOutliner implements outline.Game.
func (g *Game) NewOutliner() outline.Outliner {
	return &outliner{reader: reader{Game: g}, rounds: make([]round, g.kinds), spawned: map[uint64]origin{}}
}

// Outline implements outline.Outliner.
func (o *outliner) Outline(now time.Time, m world.Message, into *outline.Outline) error {
	var event, keeps, partial bool
	o.Forget()
	batch := o.batchOn(m.Channel)
	described, err := o.read(&m, func(part *message, err error) {
		if err != nil || part == batch {
			return
		}
		if part.kind != State {
			o.learn(part.kind)
			keeps, into.Removes = true, into.Removes || part.kind == Despawn
			return
		}
		r := &o.rounds[part.index]
		r.follow(now, &o.reader)
		event, keeps, partial = event || o.Event, keeps || part.reliable, partial || r.parted || r.place > 0
		kind := outline.KeyOf(keyOfKind, uint64(part.index), uint64(r.place))
		into.Kind = uint64(outline.KeyOf(into.Kind, uint64(kind)))
		o.Reader.Outline(into, kind, func(row *outline.Row, record *fields.Record) { o.identify(row, record, part, kind) })
	})
	if err != nil {
		into.Rows = into.Rows[:0]
	}
	if len(into.Rows) == 0 {
		return err
	}
	keeps = keeps || !described
	into.Replaceable = !event && !keeps && !partial
	if event {
		into.Delivery = world.Reliable
	} else if !keeps && m.Delivery == world.Reliable && len(m.Data) > largestDatagram {
		into.Delivery = world.Sequenced
	}
	return nil
}

func (o *outliner) identify(row *outline.Row, record *fields.Record, part *message, kind world.Key) {
	switch row.Traits.ID = record.ID; {
	case !record.Named:
		row.Key = outline.KeyOf(keyOfIndex, uint64(kind), record.ID)
		if o.kinds == 1 && o.rounds[0].place == 0 && !part.Names() {
			row.Key = world.Key(record.ID)
		} else if part.Names() {
			return // its index is not an id
		}
	case o.kinds == 1:
		row.Key = world.Key(record.ID)
	default:
		row.Key = outline.KeyOf(keyOfID, uint64(part.index), record.ID)
	}
	if row.Own = o.avatar.is(record.ID); len(o.spawned) > 0 {
		from := o.spawned[record.ID]
		row.Own, row.Traits.Prefab = row.Own || from.owner.known && o.player.is(from.owner.value), from.prefab
	}
}

// learn follows the notice that was just read.
func (o *outliner) learn(kind Kind) {
	switch id := o.number(fields.ID); kind {
	case Welcome:
		o.player, o.avatar = o.number(fields.Player), id
	case Spawn:
		if delete(o.spawned, id.value); len(o.spawned) < mostSpawned {
			o.spawned[id.value] = origin{o.number(fields.Owner), o.Prefab()}
		}
	case Despawn:
		delete(o.spawned, id.value)
	}
}

// follow finds the place in its round of the snapshot that was just read.
func (r *round) follow(now time.Time, read *reader) {
	tick, gap := read.number(fields.Tick), roundGap
	if seconds, timed := read.Time(); timed {
		tick = optional{math.Float64bits(seconds), true}
	}
	var leader optional
	if len(read.Records) > 0 && read.Records[0].Named {
		leader = optional{read.Records[0].ID, true}
	}
	if tick.known && leader.known {
		gap = markedRoundGap
	}
	if !r.heard.IsZero() && now.Sub(r.heard) < gap && tick == r.tick && (!leader.known || leader != r.leader) && r.place < mostParts {
		r.place++
	} else {
		r.tick, r.leader, r.place, r.parted = tick, leader, 0, r.place > 0
	}
	r.heard = now
}
