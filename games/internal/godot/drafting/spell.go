package drafting

import (
	"fmt"
	"strconv"
	"strings"

	"snaprelay/games/draft"
	"snaprelay/games/internal/godot/variant"
)

// Spell writes values as GDScript does.
func Spell(list variant.List) string { return spellList(list, false) }

// Types writes the types of values.
func Types(list variant.List) string {
	var names []string
	for _, v := range list.All() {
		names = append(names, v.TypeName())
	}
	return strings.Join(names, ", ")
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
	const pathCounts = 12
	var inside string
	switch t, body := v.Type(), v.Data[v.Head():]; {
	case t == variant.Nil:
		return v.TypeName()
	case t == variant.Bool:
		return strconv.FormatBool(v.Bool())
	case t == variant.Int:
		return strconv.FormatInt(v.Int(), 10)
	case t == variant.Real:
		return draft.Floats(body, v.Width())
	case t == variant.String:
		return strconv.Quote(string(v.Text()))
	case t == variant.StringName:
		return "&" + strconv.Quote(string(v.Text()))
	case t == variant.Array:
		return "[" + spellList(v.Items(), false) + "]"
	case t == variant.Dictionary:
		return "{" + spellList(v.Items(), true) + "}"
	case t == variant.NodePath:
		inside = draft.Strings(body[pathCounts:])
	case t == variant.StringArray:
		inside = draft.Strings(body)
	case t == variant.ByteArray:
		inside = fmt.Sprintf("%x", v.Text())
	case t == variant.RID || t.Numbers() == 0:
		inside = fmt.Sprintf("%x", body)
	case t.IsWhole():
		inside = draft.Ints(body, v.Width())
	default:
		inside = draft.Floats(body, v.Width())
	}
	return v.TypeName() + "(" + inside + ")"
}
