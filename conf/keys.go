package conf

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
)

// key binds one name in the file to one setting, in both directions.
type key struct {
	name string
	read func(*node)
	show func() any // nil leaves the key out
	// missing is the advice when the key is absent. Empty: the key is optional.
	missing string
	inner   []key // of a section, or of a list's items
}

func (k key) required(advice string) key {
	k.missing = advice
	return k
}

// shownIf leaves the key out of the printed settings unless it applies.
func (k key) shownIf(applies bool) key {
	if !applies {
		k.show = func() any { return nil }
	}
	return k
}

// value is a key with a single value.
func value[T any](name string, setting *T, s syntax[T]) key {
	read := func(n *node) {
		switch {
		case n.kind == emptyNode:
			n.fail("has no value; expected %s", s.expected)
		case n.kind != scalarNode:
			n.fail("expected %s, found %s", s.expected, n.kind)
		case strings.ContainsRune(n.text, utf8.RuneError):
			n.fail("%q holds bytes that are not UTF-8; save the file as UTF-8", n.text)
		case strings.IndexAny(n.text, "“”‘’") == 0:
			n.fail(`%q has curly quotes; use straight ones (")`, n.text)
		default:
			v, err := s.parse(strings.TrimSpace(n.text))
			if err != nil {
				n.fail("%q %v", n.text, err)
				return
			}
			*setting = v
		}
	}
	return key{name: name, read: read, show: func() any { return s.format(*setting) }}
}

// section is a key that holds other keys. They are read in the order given,
// whatever their order in the file, so a key may depend on those before it.
func section(name string, keys ...key) key {
	return key{name: name, inner: keys, read: func(n *node) { readSection(n, keys) }, show: func() any {
		shown := yaml.MapSlice{}
		for _, k := range keys {
			if v := k.show(); v != nil {
				shown = append(shown, yaml.MapItem{Key: k.name, Value: v})
			}
		}
		return shown
	}}
}

func readSection(n *node, keys []key) {
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	if n.kind == scalarNode && strings.Contains(n.text, ":") && slices.Contains(names, fold(strings.Split(n.text, ":")[0])) {
		n.fail("%q needs a space after the key's colon", n.text)
		return
	}
	if n.kind == scalarNode || n.kind == listNode {
		n.fail("expected the keys %s, found %s", alternatives(names), n.kind)
		return
	}
	misspelt := map[string]bool{}
	for _, c := range n.children {
		if slices.Contains(names, c.name) {
			continue
		}
		if homes := sectionsWith(c.name, keys); len(homes) > 0 {
			c.fail("unknown key here; it belongs under %s", alternatives(homes))
		} else {
			c.fail("unknown key; %s", suggest(c.name, names))
			misspelt[nearest(c.name, names)] = true
		}
	}
	for _, k := range keys {
		if c := n.get(k.name); c != nil {
			k.read(c)
		} else if k.missing != "" && !misspelt[k.name] {
			n.child(k.name).fail("is missing; %s", k.missing)
		}
	}
}

// sectionsWith finds where a key that is indented too little belongs.
func sectionsWith(name string, keys []key) []string {
	var homes []string
	for _, k := range keys {
		if slices.ContainsFunc(k.inner, func(inner key) bool { return inner.name == name }) {
			homes = append(homes, k.name)
		}
	}
	return homes
}

// list is a key that holds up to most items, each starting as fresh returns it.
// A list in the file replaces the one inherited.
func list[T any](name string, setting *[]T, most int, fresh func() T, item func(*T) key) key {
	read := func(n *node) {
		if n.kind == scalarNode {
			n.fail("expected a list of sections, each starting with a dash, found %s", n.kind)
			return
		}
		if count := len(n.elements()); count > most {
			n.fail("has %d entries; the limit is %d", count, most)
			return
		}
		*setting = nil
		for _, e := range n.elements() {
			v := fresh()
			item(&v).read(e)
			*setting = append(*setting, v)
		}
	}
	show := func() any {
		shown := []any{}
		for i := range *setting {
			shown = append(shown, item(&(*setting)[i]).show())
		}
		return shown
	}
	return key{name: name, inner: item(new(T)).inner, read: read, show: show}
}

// values is a key that holds up to most single values. One may stand alone.
func values[T any](name string, setting *[]T, most int, s syntax[T]) key {
	k := list(name, setting, most, func() (zero T) { return zero }, func(v *T) key { return value("", v, s) })
	readList := k.read
	k.read = func(n *node) {
		if n.kind != scalarNode {
			readList(n)
			return
		}
		*setting = make([]T, 1)
		value("", &(*setting)[0], s).read(n)
	}
	return k
}

// checked adds a check of the key as a whole. It runs if the key was read without a problem.
func (k key) checked(check func(*node)) key {
	read := k.read
	k.read = func(n *node) {
		before := len(*n.report)
		if read(n); len(*n.report) == before {
			check(n)
		}
	}
	return k
}

// either is a section that may also be written as a single value.
func either(long, short key) key {
	k := long
	k.read = func(n *node) {
		if n.kind == scalarNode {
			short.read(n)
		} else {
			long.read(n)
		}
	}
	return k
}
