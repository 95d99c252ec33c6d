// Package drafting names the messages in a recording of a Godot 3 game, and drafts its config.
package drafting

import (
	"snaprelay/games/draft"
	calls "snaprelay/games/internal/godot/drafting"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
)

// reader reads Godot 3's high-level multiplayer API.
type reader struct{ *calls.Calls }

// NewReader returns a reader for one recording.
func NewReader() draft.Reader { return reader{calls.NewCalls(variant.Godot3)} }

func (r reader) Read(e draft.Event, object func(string, int)) draft.Meaning {
	m, node, ok := r.Parse(e)
	switch {
	case !ok:
		return draft.Meaning{}
	case m.Command == rpc.PeerJoined || m.Command == rpc.PeerLeft:
		return draft.Meaning{Type: "peer joined or left"}
	case node != "":
		r.Objects(e, &m, node, object)
	}
	return draft.Meaning{Type: m.Command.String(), Method: string(m.Name), Telling: node != ""}
}

func (r reader) Draft(s *draft.Sheet) {
	r.DraftUnits(s, r.Motions())
	if !r.Calls.Draft(s) {
		s.Line("  # No call or property is repeated as state would be, so everything will pass through.")
	}
}
