package godot4

import "snaprelay/world"

// standInKey is below every synchronizer's key.
const standInKey = 0

// player follows an own node that the client moves itself, and that the host therefore never sends it.
type player struct {
	places  map[uint32]*place // by the net ids that the client uses
	pose    world.Pose
	located bool // by a record that is no mere direction
}

// Locate implements outline.Locator. What a client addresses to the server is never wrapped in a relay message.
func (d *directory) Locate(m world.Message) (at world.Vec3, moved bool) {
	if d.ownName == "" {
		return at, false
	}
	r := reader{rest: m.Data}
	switch r.u8() & (commandMask | deltaFlag) {
	case commandSimplify:
		// The paths of nodes that make calls look the same, so the choice waits for a record.
		if id, path := r.simplify(); d.isOwn(path) {
			if p := d.game.placeOf(path, nowhere, nowhere); p.entry != nil {
				d.player.remember(id|pathFlag, p)
			}
		}
	case commandSync:
		r.u16()
		for id, body, ok := r.record(); ok; id, body, ok = r.record() {
			moved = d.movePlayer(id, body, func(p *place) []property { return d.record(p, serverID, body) }) || moved
		}
	case commandSync | deltaFlag:
		for id, mask, body, ok := r.delta(); ok; id, mask, body, ok = r.delta() {
			moved = d.movePlayer(id, body, func(p *place) []property { return d.delta(p, serverID, mask, body) }) || moved
		}
	}
	return d.player.pose.Position, moved
}

func (p *player) remember(id uint32, where place) {
	if p.places == nil || len(p.places) >= mostPerPeer {
		p.places = map[uint32]*place{}
	}
	p.places[id] = &where
}

// movePlayer takes even what could as well be a direction while there is nothing better. The record is not shaped, so that costs nothing.
func (d *directory) movePlayer(id uint32, body []byte, scan func(*place) []property) bool {
	p, own := d.player.places[id]
	if !own {
		return false
	}
	d.audit.entries[p.entry.index].matched = true
	state := world.State{Pose: d.player.pose}
	if readMotion(&state, scan(p), body); state.Has&world.HasPose != 0 {
		d.player.located = true
	} else if !d.player.located {
		readMotion(&state, scan(&place{entry: p.entry, unturned: true}), body)
	}
	if state.Has&world.HasPose == 0 || !finite(&state) {
		return false
	}
	d.player.pose = state.Pose
	return true
}

// ReadInput implements games.InputReader.
func (s *session) ReadInput(m world.Message) {
	if _, moved := s.Locate(m); moved {
		s.placeStandIn()
	}
}

func (s *session) placeStandIn() {
	if s.standIn == nil {
		var err error
		if s.standIn, err = s.table.Add(standInKey, world.Traits{}); err != nil {
			return // a full table ends the session at the host's next new object
		}
	}
	if s.table.Place(s.standIn, s.player.pose); s.table.Anchor == nil {
		s.table.Anchor = s.standIn
	}
}
