package drafting

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"snaprelay/games/draft"
	wire "snaprelay/games/godot3/internal/godot3wire"
)

// NewSpeller returns a speller that writes calls and values as GDScript does.
func NewSpeller() draft.Speller {
	return NewReader().(*reader).spell
}

func (r *reader) spell(e draft.Event) string {
	m, node, ok := r.parse(e)
	if !ok {
		return spellNotice(e)
	}
	head := fmt.Sprintf("%d to %d: %v", m.Source, m.Target, m.Command)
	node = cmp.Or(plainOrQuoted(node), fmt.Sprintf("(path %d)", m.PathID))
	switch name := plainOrQuoted(string(m.Name)); m.Command {
	case wire.Call:
		return fmt.Sprintf("%s %s.%s(%s)", head, node, name, spellList(m.Args, false))
	case wire.Set:
		return fmt.Sprintf("%s %s.%s = %s", head, node, name, spellList(m.Args, false))
	case wire.SimplifyPath:
		return fmt.Sprintf("%s %d = %q", head, m.PathID, m.Path)
	case wire.ConfirmPath:
		return fmt.Sprintf("%s %q", head, m.Path)
	default:
		return fmt.Sprintf("%s %x", head, m.Rest)
	}
}

func spellNotice(e draft.Event) string {
	switch notice, err := wire.ParseNotice(e.Message.Data); {
	case err != nil || e.Message.Channel != wire.SystemChannel:
		return ""
	case notice.Left:
		return fmt.Sprintf("peer %d left", notice.Peer)
	default:
		return fmt.Sprintf("peer %d joined", notice.Peer)
	}
}

func plainOrQuoted(name string) string {
	if quoted := strconv.Quote(name); len(quoted) != len(name)+2 || strings.Contains(name, " ") {
		return quoted
	}
	return name
}

func spellList(list wire.List, pairs bool) string {
	var s strings.Builder
	for i, v := range list.All() {
		if pairs && i%2 == 1 {
			s.WriteString(": ")
		} else if i > 0 {
			s.WriteString(", ")
		}
		s.WriteString(spellVariant(v))
	}
	return s.String()
}

func spellVariant(v wire.Variant) string {
	switch t := v.Type(); t {
	case wire.Nil:
		return t.String()
	case wire.Bool:
		return strconv.FormatBool(v.Int() != 0)
	case wire.Int:
		return strconv.FormatInt(v.Int(), 10)
	case wire.Real:
		return draft.Floats(v.Data[wire.TagBytes:], len(v.Data)-wire.TagBytes)
	case wire.String:
		return strconv.Quote(string(v.Text()))
	case wire.Array:
		return "[" + spellList(v.Items(), false) + "]"
	case wire.Dictionary:
		return "{" + spellList(v.Items(), true) + "}"
	case wire.NodePath:
		const counts = 12
		return fmt.Sprintf("%v(%s)", t, draft.Strings(v.Data[wire.TagBytes+counts:]))
	case wire.PoolStringArray:
		return fmt.Sprintf("%v(%s)", t, draft.Strings(v.Data[wire.ContainerBytes:]))
	case wire.PoolByteArray:
		return fmt.Sprintf("%v(%x)", t, v.Text())
	case wire.PoolIntArray:
		return fmt.Sprintf("%v(%s)", t, draft.Ints(v.Data[wire.ContainerBytes:], 4))
	case wire.PoolRealArray, wire.PoolVector2Array, wire.PoolVector3Array, wire.PoolColorArray:
		return fmt.Sprintf("%v(%s)", t, draft.Floats(v.Data[wire.ContainerBytes:], 4))
	case wire.RID, wire.Object:
		return fmt.Sprintf("%v(%x)", t, v.Data[wire.TagBytes:])
	default:
		return fmt.Sprintf("%v(%s)", t, draft.Floats(v.Data[wire.TagBytes:], 4))
	}
}
