package drafting

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"snaprelay/games/draft"
	calls "snaprelay/games/internal/godot/drafting"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
)

// NewSpeller returns a speller that writes calls and values as GDScript does.
func NewSpeller() draft.Speller { return reader{calls.NewCalls(variant.Godot3)}.spell }

func (r reader) spell(e draft.Event) string {
	m, node, ok := r.Parse(e)
	if !ok {
		return ""
	}
	head := fmt.Sprintf("%d to %d: %v", m.Source, m.Target, m.Command)
	node = cmp.Or(plainOrQuoted(node), fmt.Sprintf("(path %d)", m.PathID))
	switch name := plainOrQuoted(string(m.Name)); m.Command {
	case rpc.PeerJoined:
		return fmt.Sprintf("peer %d joined", m.Source)
	case rpc.PeerLeft:
		return fmt.Sprintf("peer %d left", m.Source)
	case rpc.Call:
		return fmt.Sprintf("%s %s.%s(%s)", head, node, name, calls.Spell(m.Args))
	case rpc.Set:
		return fmt.Sprintf("%s %s.%s = %s", head, node, name, calls.Spell(m.Args))
	case rpc.SimplifyPath:
		return fmt.Sprintf("%s %d = %q", head, m.PathID, m.Path)
	case rpc.ConfirmPath:
		return fmt.Sprintf("%s %q", head, m.Path)
	default:
		return fmt.Sprintf("%s %x", head, m.Rest)
	}
}

func plainOrQuoted(name string) string {
	if quoted := strconv.Quote(name); len(quoted) != len(name)+2 || strings.Contains(name, " ") {
		return quoted
	}
	return name
}
