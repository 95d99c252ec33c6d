//go:build !js

package fields

import (
	"errors"
	"slices"
	"strings"

	"snaprelay/conf/keys"
)

// ByteOrderKey is the key byte_order.
func ByteOrderKey(order *string) keys.Key {
	return keys.UnlessZero("byte_order", order, keys.OneOf("little", "big"))
}

// LayoutKey is a key that holds a Layout, and reports each of its mistakes on its line.
func LayoutKey(name string, setting **Layout) keys.Key {
	return IfWritten(setting, func(l *Layout) keys.Key {
		return keys.Section(name,
			ByteOrderKey(&l.ByteOrder),
			ListKey("header", &l.Header),
			ListKey("record", &l.Record).Required("list the fields of one object's state"),
			ListKey("trailer", &l.Trailer),
		).Checked(func(n *keys.Node) {
			_, mistakes := l.Compile()
			ReportMistakes(n, mistakes, nil)
		})
	})
}

// ListKey is a key that holds a list of fields.
func ListKey(name string, fields *[]Field) keys.Key {
	return keys.List(name, fields, MaxFields, func() Field { return Field{} }, fieldSection).ShownIf(len(*fields) > 0)
}

// innerListKey is built only when it is used, since a field's keys would otherwise never end.
func innerListKey(name string, fields *[]Field) keys.Key {
	read, show := func(n *keys.Node) { ListKey(name, fields).Read(n) }, func() any { return ListKey(name, fields).Show() }
	return keys.Key{Name: name, Read: read, Show: show}.ShownIf(len(*fields) > 0)
}

var typeName = keys.Syntax[string]{Expected: expectedType, Format: keys.AsIs[string], Parse: func(text string) (string, error) {
	name := keys.Fold(text)
	if _, known := typeNamed(name, false); known {
		return name, nil
	}
	_, err := keys.OneOf(Types()...).Parse(text)
	if integerPattern.MatchString(name) || !strings.HasSuffix(err.Error(), "?") {
		err = errors.New("is unknown; expected " + expectedType)
	}
	return "", err
}}

func fieldSection(f *Field) keys.Key {
	ifKey := func(conditions *[]string) keys.Key {
		return keys.Values("if", conditions, MaxConditions, keys.FreeText("a condition such as flags.3", "give a condition")).ShownIf(len(*conditions) > 0)
	}
	return keys.Section("",
		keys.Value("name", &f.Name, keys.FreeText("a name", "give the field a name")).Required("give the field a name"),
		keys.UnlessZero("type", &f.Type, typeName),
		keys.UnlessZero("count", &f.Count, keys.FreeText("a number or an earlier field's name", "give a number")),
		keys.UnlessZero("role", &f.Role, keys.OneOf(Roles()...)),
		IfWritten(&f.Equals, func(v *int64) keys.Key { return keys.Value("equals", v, constant) }),
		ifKey(&f.If),
		IfWritten(&f.Wide, func(w *Wide) keys.Key {
			return keys.Section("wide", ifKey(&w.If), keys.Value("type", &w.Type, typeName).Required("give a type such as u8, f32 or varint"))
		}),
		keys.UnlessZero("scale", &f.Scale, NonZeroRatio),
		keys.UnlessZero("offset", &f.Offset, Ratio),
		keys.UnlessZero("turn", &f.Turn, fullTurn),
		keys.UnlessZero("modulo", &f.Modulo, keys.Whole[uint32]("steps", 2, 1<<31)),
		keys.UnlessZero("mask", &f.Mask, someBits),
		innerListKey("fields", &f.Fields),
		innerListKey("variants", &f.Variants),
	)
}

// ReportMistakes puts the compiler's findings on their lines, but for those that follow from a problem in reading.
func ReportMistakes(root *keys.Node, mistakes []Mistake, unread []keys.Problem) {
	for _, m := range mistakes {
		n := root.Descend(m.Key)
		misspelt := func(p keys.Problem) bool {
			return strings.HasPrefix(m.Message, "is missing") && leadsTo(strings.TrimSuffix(n.Path(), ".type"), p.Key)
		}
		if !slices.ContainsFunc(unread, func(p keys.Problem) bool { return leadsTo(p.Key, n.Path()) || leadsTo(n.Path(), p.Key) || misspelt(p) }) {
			n.Fail("%s", m.Message)
		}
	}
}

// leadsTo reports whether one key's path is another's, or leads to it.
func leadsTo(outer, inner string) bool {
	rest, found := strings.CutPrefix(inner, outer)
	return found && (outer == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}
