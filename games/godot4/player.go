package godot4

import (
	"strconv"
	"strings"

	"snaprelay/world"
)

// standInKey is below every synchronizer's key.
const standInKey = 0

// player follows an own node that the client moves itself, and that the host therefore never sends it.
type player struct {
	places  map[uint32]*place // by the net ids that the client uses
	standIn *world.Object     // has a pose and never a state
	located bool              // by a record that is no mere direction
}

// Greet implements games.Greeter. A client's connect data is its peer id.
func (s *session) Greet(data uint32) {
	s.ownName = strings.ReplaceAll(s.game.OwnNode, "{id}", strconv.FormatUint(uint64(data), 10))
}

// ReadInput implements games.InputReader. What a client addresses to the server is never wrapped in a relay message.
func (s *session) ReadInput(m world.Message) {
	if s.ownName == "" {
		return
	}
	r := reader{rest: m.Data}
	switch r.u8() & (commandMask | deltaFlag) {
	case commandSimplify:
		// The paths of nodes that make calls look the same, so the choice waits for a record.
		if id, path := r.simplify(); s.isOwn(path) {
			if p := s.game.placeOf(path, nowhere, nowhere); p != unplaced {
				s.player.remember(id|pathFlag, p)
			}
		}
	case commandSync:
		r.u16()
		for id, body, ok := r.record(); ok; id, body, ok = r.record() {
			if p, own := s.player.places[id]; own {
				s.movePlayer(p, body)
			}
		}
	}
}

func (p *player) remember(id uint32, where place) {
	if p.places == nil || len(p.places) >= mostPerPeer {
		p.places = map[uint32]*place{}
	}
	p.places[id] = &where
}

func (s *session) movePlayer(p *place, body []byte) {
	s.state.Record = append(appendAddress(s.state.Record[:0], serverID, 0), body...)
	found, doubtful := p.locate(&s.state)
	if !found || doubtful && s.player.located {
		return
	}
	s.player.located = !doubtful
	if s.player.standIn == nil {
		var err error
		if s.player.standIn, err = s.table.Add(standInKey, world.Traits{}); err != nil {
			return // a full table ends the session at the host's next new object
		}
	}
	if s.table.Place(s.player.standIn, s.state.Pose); s.table.Anchor == nil {
		s.table.Anchor = s.player.standIn
	}
}
