package drafting

import (
	"slices"
	"strconv"
	"strings"

	wire "snaprelay/games/godot3/internal/godot3wire"
)

const (
	maxFields     = 32 // of an Array or Dictionary that is taken apart
	maxShapeDepth = 4
)

// slot is one place in the arguments of a Godot 3 call, with the value that each sample had there.
type slot struct {
	values []wire.Variant
	kind   wire.Type // Nil if it varies
	path   []int     // from the arguments, or from a row
	word   string    // what it means, if that is known

	fields []*slot  // of a container that always has the same ones
	keys   []string // of those fields, in a Dictionary
	row    *slot    // of a container with a row for each object
	rowKey *slot    // of that row, in a Dictionary
}

// scope is a table of samples: whole messages, or the rows within them. Its leaves are the columns.
type scope struct {
	message []int // the sample that each line comes from
	leaves  []*slot
	rows    *scope
	holder  *slot // of those rows
	isRows  bool
}

// shapeOf finds the structure that lists of count values have in common.
func (s *scope) shapeOf(lists []wire.List, count int, path []int, step int) []*slot {
	slots := make([]*slot, count)
	for i := range slots {
		slots[i] = &slot{path: append(slices.Clone(path), i*step+step-1)}
		for j := range lists {
			var v wire.Variant
			for range step { // a Dictionary's key is stepped over
				v, _ = lists[j].Next()
			}
			slots[i].values = append(slots[i].values, v)
		}
		s.open(slots[i])
	}
	return slots
}

// open takes a slot apart, if it is a container of a regular kind.
func (s *scope) open(at *slot) {
	first := at.values[0]
	at.kind = commonType(at.values)
	switch {
	case at.kind != wire.Array && at.kind != wire.Dictionary, len(at.path) > maxShapeDepth:
	case !s.isRows && s.rows == nil && s.openRows(at):
		return
	case first.Len() > 0 && first.Len() <= maxFields && all(at.values, func(v wire.Variant) bool { return v.Len() == first.Len() }):
		step := 1
		if at.kind == wire.Dictionary {
			step, at.keys = 2, fieldNames(first)
			if len(at.keys) != first.Len() || !all(at.values, func(v wire.Variant) bool { return slices.Equal(fieldNames(v), at.keys) }) {
				break
			}
		}
		lists := make([]wire.List, len(at.values))
		for i, v := range at.values {
			lists[i] = v.Items()
		}
		at.fields = s.shapeOf(lists, first.Len(), at.path, step)
		return
	}
	s.leaves = append(s.leaves, at)
}

// openRows reports whether a container holds one like value for each object.
func (s *scope) openRows(at *slot) bool {
	rows, row, key := &scope{isRows: true}, new(slot), new(slot)
	for i, v := range at.values {
		eachRow(v, func(k, value wire.Variant) {
			rows.message, row.values, key.values = append(rows.message, s.message[i]), append(row.values, value), append(key.values, k)
		})
	}
	if len(row.values) == 0 {
		return false
	}
	kind := commonType(row.values)
	nested := kind == wire.Array || kind == wire.Dictionary
	if at.kind == wire.Dictionary {
		// With String keys, plain values are more likely to be the fields of one object.
		if key.kind = commonType(key.values); key.kind != wire.Int && (key.kind != wire.String || !nested && !isTransform(kind)) {
			return false
		}
		at.rowKey = key
	} else if !nested {
		return false
	}
	rows.open(row)
	at.row, s.rows, s.holder = row, rows, at
	return true
}

// eachRow visits the elements of an Array, with no key, or the entries of a Dictionary.
func eachRow(container wire.Variant, visit func(key, value wire.Variant)) {
	var key wire.Variant
	for i, v := range container.Items().All() {
		if container.Type() == wire.Dictionary && i%2 == 0 {
			key = v
		} else {
			visit(key, v)
		}
	}
}

// fieldNames returns the keys of a Dictionary that a rule can spell.
func fieldNames(dictionary wire.Variant) (names []string) {
	eachRow(dictionary, func(key, _ wire.Variant) {
		if key.Type() == wire.String && identifier.Match(key.Text()) {
			names = append(names, string(key.Text()))
		}
	})
	return names
}

// follow returns the value at a path below v, if there is one.
func follow(v wire.Variant, path []int) (wire.Variant, bool) {
	if len(path) == 0 {
		return v, true
	}
	if v.Type() != wire.Array && v.Type() != wire.Dictionary {
		return v, false
	}
	return followList(v.Items(), path)
}

func followList(list wire.List, path []int) (wire.Variant, bool) {
	for i, v := range list.All() {
		if i == path[0] {
			return follow(v, path[1:])
		}
	}
	return wire.Variant{}, false
}

func commonType(values []wire.Variant) wire.Type {
	if kind := values[0].Type(); all(values, func(v wire.Variant) bool { return v.Type() == kind }) {
		return kind
	}
	return wire.Nil
}

func all[T any](values []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !holds(v) })
}

func isTransform(t wire.Type) bool { return t == wire.Transform || t == wire.Transform2D }

// idOf returns a value as an id, or "" if it cannot be one.
func idOf(v wire.Variant) string {
	switch {
	case v.Type() == wire.Int:
		return strconv.FormatInt(v.Int(), 10)
	case v.Type() == wire.String && len(v.Text()) <= maxNameBytes:
		return string(v.Text())
	}
	return ""
}

// pattern writes slots as a rule does.
func pattern(slots []*slot, keys []string) string {
	parts := make([]string, len(slots))
	for i, s := range slots {
		if parts[i] = s.pattern(); keys != nil {
			parts[i] = `"` + keys[i] + `": ` + parts[i]
		}
	}
	return strings.Join(parts, ", ")
}

func (s *slot) pattern() string {
	switch {
	case s.word != "":
		return s.word
	case !s.meansSomething():
		return "_"
	case s.rowKey != nil:
		return "{" + s.rowKey.pattern() + ": " + s.row.pattern() + ", ...}"
	case s.row != nil:
		return "[" + s.row.pattern() + ", ...]"
	case s.kind == wire.Dictionary:
		return "{" + pattern(s.fields, s.keys) + "}"
	}
	return "[" + pattern(s.fields, nil) + "]"
}

func (s *slot) meansSomething() bool {
	return s != nil && (s.word != "" || s.row.meansSomething() || s.rowKey.meansSomething() || slices.ContainsFunc(s.fields, (*slot).meansSomething))
}
