//go:build !js

package godot4

import (
	"fmt"
	"strconv"
	"strings"

	"snaprelay/games/draft"
	"snaprelay/games/internal/godot/variant"
)

// spellPacked writes a run of properties or arguments. From one that cannot be read, the rest is in hex.
func spellPacked(data []byte) string {
	list, err := variant.Godot4.Parse(data, 0, variant.ToTheEnd, variant.Compact)
	spelled := spellList(list, false)
	if err != nil {
		spelled = strings.TrimPrefix(fmt.Sprintf("%s, %x", spelled, data[len(list.Bytes()):]), ", ")
	}
	return spelled
}

func spellList(list variant.List, pairs bool) string {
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

func spellVariant(v variant.Variant) string {
	const pathCounts, idBytes = 12, 8
	var inner string
	body := v.Data[v.Head():]
	switch t := v.Type(); {
	case t == variant.Nil:
		return v.TypeName()
	case t == variant.Bool:
		return strconv.FormatBool(v.Bool())
	case t == variant.Int:
		return draft.Ints(body, v.Width())
	case t == variant.Real:
		return draft.Floats(body, v.Width())
	case t == variant.String || t == variant.StringName:
		return draft.Strings(v.Data[variant.TagBytes:])
	case t == variant.Array:
		return "[" + spellList(v.Items(), false) + "]"
	case t == variant.Dictionary:
		return "{" + spellList(v.Items(), true) + "}"
	case t == variant.NodePath:
		inner = draft.Strings(body[pathCounts:])
	case t == variant.Signal:
		inner = draft.Strings(body[:len(body)-idBytes])
	case t == variant.StringArray:
		inner = draft.Strings(body)
	case t == variant.ByteArray:
		inner = fmt.Sprintf("%x", v.Text())
	case t == variant.Object && le.Uint32(v.Data)&wideFlag != 0:
		inner = draft.Ints(body, idBytes)
	case t.Numbers() == 0:
		inner = fmt.Sprintf("%x", body)
	case t.IsWhole():
		inner = draft.Ints(body, v.Width())
	default:
		inner = draft.Floats(body, v.Width())
	}
	return v.TypeName() + "(" + inner + ")"
}
