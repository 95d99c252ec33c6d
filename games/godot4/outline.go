package godot4

import (
	"fmt"
	"time"

	"snaprelay/games/outline"
	"snaprelay/world"
)

// sweepInterval is how long an outliner keeps a silent synchronizer that goes by its path, at least.
const sweepInterval = time.Minute

// The first part of a key or a kind. Those of a delta's properties are their indexes.
const (
	keySync = highestOnChange + 1 + iota
	keyRecord
	keyDelta
	keyRest
)

// poll counts the SYNC messages that an origin has sent under one time.
type poll struct {
	time     uint16
	messages uint8
}

// outliner outlines what the host sends one player.
type outliner struct {
	*directory
	values  []outline.Value // of all the rows of a message
	unknown synchronizer
	sweptAt time.Time
}

// NewOutliner implements outline.Game.
func (g *game) NewOutliner() outline.Outliner {
	o := &outliner{unknown: synchronizer{identity: identity{place: unplaced}}}
	o.directory = newDirectory(g, o)
	return g.outlineCalls(o)
}

// FitsFrames implements outline.Game.
func (g *game) FitsFrames() bool {
	for _, p := range g.Poses {
		if !p.isPlain() {
			return false
		}
	}
	return g.book.IsEmpty() && g.LongestSilence == 0 && g.Dimensions == 0
}

func (o *outliner) Outline(now time.Time, m world.Message, into *outline.Outline) error {
	if o.now, o.values = now, o.values[:0]; now.Sub(o.sweptAt) >= sweepInterval {
		o.sweep()
	}
	r, peers := reader{rest: m.Data}, len(o.origins)
	from, first, err := o.open(&r)
	into.Removes = first&commandMask == commandDespawn || len(o.origins) < peers
	switch {
	case err != nil || from == nil:
		return err
	case first&(commandMask|deltaFlag) == commandSync:
		return o.sync(from, &r, into)
	case first&commandMask == commandSync:
		return o.deltas(from, &r, into)
	}
	return o.follow(from, first&commandMask, &r)
}

func (o *outliner) sync(from *origin, r *reader, into *outline.Outline) error {
	o.audit.heard(o.now)
	timeAt := r.offset
	if sent := r.u16(); sent != from.poll.time {
		from.poll = poll{time: sent}
	}
	from.poll.messages++
	key := outline.KeyOf(keySync, uint64(from.id), uint64(from.poll.messages))
	o.values = append(o.values, outline.Value{At: 8 * timeAt, Meaning: outline.Smooth, Storage: outline.Unsigned, Bits: 16, Count: 1})
	into.Kind, into.Rows = uint64(key), append(into.Rows, outline.Row{Key: key, End: r.offset, Values: o.values[:1:1]})
	for id, body, ok := r.record(); ok; id, body, ok = r.record() {
		sync, first := o.find(from, id), len(o.values)
		properties := o.record(&sync.place, from.id, body)
		for i := range properties {
			if p := &properties[i]; p.isMotion() {
				o.values = p.appendValues(o.values, recordHeaderBytes+p.start)
			}
		}
		o.add(into, sync, keyRecord, span{r.offset - len(body) - recordHeaderBytes, r.offset}, first)
	}
	return cutShort(r, into, "a record of SYNC")
}

// deltas gives each property a row, so that the rows stay alike whichever others have changed.
func (o *outliner) deltas(from *origin, r *reader, into *outline.Outline) error {
	o.audit.heard(o.now)
	into.Kind = uint64(outline.KeyOf(keyDelta, uint64(from.id)))
	for id, mask, body, ok := r.delta(); ok; id, mask, body, ok = r.delta() {
		sync, start := o.find(from, id), r.offset-len(body)
		o.add(into, sync, keyDelta, span{start - deltaHeaderBytes, start}, len(o.values))
		properties, end := o.delta(&sync.place, from.id, mask, body), start
		for i := range properties {
			p, first := &properties[i], len(o.values)
			if end = start + p.end; p.isMotion() {
				o.values = p.appendValues(o.values, 0)
			}
			o.add(into, sync, p.index, span{start + p.start, end}, first)
		}
		if end < r.offset {
			o.add(into, sync, keyRest, span{end, r.offset}, len(o.values))
		}
	}
	return cutShort(r, into, "a record of a delta")
}

func cutShort(r *reader, into *outline.Outline, what string) error {
	if r.failed {
		into.Rows = into.Rows[:0]
	}
	return r.err(what)
}

// add appends a row, which has the values from first on.
func (o *outliner) add(into *outline.Outline, sync *synchronizer, part int, at span, first int) {
	into.Rows = append(into.Rows, outline.Row{
		Key:   outline.KeyOf(uint64(part), uint64(sync.origin)<<32|uint64(sync.id)),
		Start: at.start, End: at.end, Values: o.values[first:len(o.values):len(o.values)], Own: sync.own, Traits: sync.traits,
	})
}

// find returns a synchronizer without a place for one that has not been spawned, or is beyond the limits.
func (o *outliner) find(from *origin, id uint32) *synchronizer {
	sync := from.synchronizers[id]
	if sync == nil {
		if id&pathFlag == 0 || o.room(from, id) != nil {
			o.unknown.address = address{from.id, id}
			return &o.unknown
		}
		sync = o.enter(from, id)
		sync.identity = o.identifyByPath(from, id)
	}
	if sync.idle = false; sync.own {
		sync.place.trust()
	}
	return sync
}

func (o *outliner) room(from *origin, id uint32) error {
	if from.id == serverID && len(from.synchronizers) >= from.limit {
		return fmt.Errorf("the server has more than %d synchronizers", from.limit)
	}
	return o.admit(from, id)
}

// sweep forgets the silent synchronizers that go by their paths, since nothing says when one ends.
func (o *outliner) sweep() {
	o.sweptAt = o.now
	for _, from := range o.origins {
		for id, sync := range from.synchronizers {
			if sync.idle {
				o.drop(from, sync)
			}
			sync.idle = id&pathFlag != 0
		}
	}
}

func (o *outliner) spawned(from *origin, id uint32, who identity) error {
	if from.synchronizers[id] == nil {
		if err := o.room(from, id); err != nil {
			return err
		}
		o.enter(from, id)
	}
	from.synchronizers[id].identity = who
	return nil
}

func (o *outliner) despawned(from *origin, n node) {
	for _, id := range n.synchronizers {
		if sync := from.synchronizers[id]; sync != nil {
			o.drop(from, sync)
		}
	}
}

func (o *outliner) left(from *origin) { o.relayed -= len(from.synchronizers) }
