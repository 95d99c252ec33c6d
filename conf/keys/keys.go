// Package keys binds the keys of a YAML config to settings, for reading and for printing.
// It imports no other part of the relay, so each game and transport declares its own keys with it.
package keys

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
)

// Key binds one name in the file to one setting, in both directions.
type Key struct {
	Name string
	Read func(*Node)
	Show func() any // nil leaves the key out
	// Missing is the advice when the key is absent. Empty: the key is optional.
	Missing string
	Inner   []Key // of a section, or of a list's items
}

// Required makes it a problem to leave the key out.
func (k Key) Required(advice string) Key {
	k.Missing = advice
	return k
}

// ShownIf leaves the key out of the printed settings unless it applies.
func (k Key) ShownIf(applies bool) Key {
	if !applies {
		k.Show = func() any { return nil }
	}
	return k
}

// Value is a key with a single value.
func Value[T any](name string, setting *T, s Syntax[T]) Key {
	read := func(n *Node) {
		switch {
		case n.kind == emptyNode:
			n.Fail("has no value; expected %s", s.Expected)
		case n.kind != scalarNode:
			n.Fail("expected %s, found %s", s.Expected, n.kind)
		case strings.ContainsRune(n.text, utf8.RuneError):
			n.Fail("%q holds bytes that are not UTF-8; save the file as UTF-8", n.text)
		case strings.IndexAny(n.text, "“”‘’") == 0:
			n.Fail(`%q has curly quotes; use straight ones (")`, n.text)
		default:
			v, err := s.Parse(strings.TrimSpace(n.text))
			if err != nil {
				n.Fail("%q %v", n.text, err)
				return
			}
			*setting = v
		}
	}
	return Key{Name: name, Read: read, Show: func() any { return s.Format(*setting) }}
}

// Section is a key that holds other keys. They are read in the order given,
// whatever their order in the file, so a key may depend on those before it.
func Section(name string, keys ...Key) Key {
	return Key{Name: name, Inner: keys, Read: func(n *Node) { readSection(n, keys) }, Show: func() any {
		shown := yaml.MapSlice{}
		for _, k := range keys {
			if v := k.Show(); v != nil {
				shown = append(shown, yaml.MapItem{Key: k.Name, Value: v})
			}
		}
		return shown
	}}
}

func readSection(n *Node, keys []Key) {
	var names []string
	for _, k := range keys {
		names = append(names, k.Name)
	}
	if n.kind == scalarNode && strings.Contains(n.text, ":") && slices.Contains(names, Fold(strings.Split(n.text, ":")[0])) {
		n.Fail("%q needs a space after the key's colon", n.text)
		return
	}
	if n.kind == scalarNode || n.kind == listNode {
		n.Fail("expected the keys %s, found %s", Alternatives(names), n.kind)
		return
	}
	misspelt := map[string]bool{}
	for _, c := range n.children {
		if slices.Contains(names, c.name) {
			continue
		}
		if homes := sectionsWith(c.name, keys); len(homes) > 0 {
			c.Fail("unknown key here; it belongs under %s", Alternatives(homes))
		} else {
			c.Fail("unknown key; %s", suggest(c.name, names))
			misspelt[nearest(c.name, names)] = true
		}
	}
	for _, k := range keys {
		if c := n.Get(k.Name); c != nil {
			k.Read(c)
		} else if k.Missing != "" && !misspelt[k.Name] {
			n.child(k.Name).Fail("is missing; %s", k.Missing)
		}
	}
}

// sectionsWith finds where a key that is indented too little belongs.
func sectionsWith(name string, keys []Key) []string {
	var homes []string
	for _, k := range keys {
		if slices.ContainsFunc(k.Inner, func(inner Key) bool { return inner.Name == name }) {
			homes = append(homes, k.Name)
		}
	}
	return homes
}

// List is a key that holds up to most items, each starting as fresh returns it.
// A list in the file replaces the one inherited.
func List[T any](name string, setting *[]T, most int, fresh func() T, item func(*T) Key) Key {
	read := func(n *Node) {
		if n.kind == scalarNode {
			n.Fail("expected a list of sections, each starting with a dash, found %s", n.kind)
			return
		}
		if count := len(n.Elements()); count > most {
			n.Fail("has %d entries; the limit is %d", count, most)
			return
		}
		*setting = nil
		for _, e := range n.Elements() {
			v := fresh()
			item(&v).Read(e)
			*setting = append(*setting, v)
		}
	}
	show := func() any {
		shown := []any{}
		for i := range *setting {
			shown = append(shown, item(&(*setting)[i]).Show())
		}
		return shown
	}
	return Key{Name: name, Inner: item(new(T)).Inner, Read: read, Show: show}
}

// Values is a key that holds up to most single values. One may stand alone.
func Values[T any](name string, setting *[]T, most int, s Syntax[T]) Key {
	k := List(name, setting, most, func() (zero T) { return zero }, func(v *T) Key { return Value("", v, s) })
	readList := k.Read
	k.Read = func(n *Node) {
		if n.kind != scalarNode {
			readList(n)
			return
		}
		*setting = make([]T, 1)
		Value("", &(*setting)[0], s).Read(n)
	}
	return k
}

// Checked adds a check of the key as a whole. It runs if the key was read without a problem.
func (k Key) Checked(check func(*Node)) Key {
	read := k.Read
	k.Read = func(n *Node) {
		before := len(*n.report)
		if read(n); len(*n.report) == before {
			check(n)
		}
	}
	return k
}

// Either is a section that may also be written as a single value.
func Either(long, short Key) Key {
	k := long
	k.Read = func(n *Node) {
		if n.kind == scalarNode {
			short.Read(n)
		} else {
			long.Read(n)
		}
	}
	return k
}

// UnlessZero is a value that is printed only when it is set.
func UnlessZero[T comparable](name string, setting *T, s Syntax[T]) Key {
	var zero T
	return Value(name, setting, s).ShownIf(*setting != zero)
}
