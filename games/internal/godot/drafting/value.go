package drafting

import (
	"iter"
	"math"
	"slices"
	"strconv"

	"snaprelay/games/internal/godot/variant"
)

const maxNameBytes = 200

// value is a Variant, or one element of a packed array.
type value struct {
	of      variant.Variant
	element int // counted from 1; 0 for the whole
	message int // the sample that it comes from
}

func (v value) kind() variant.Type {
	if v.element > 0 {
		return v.of.Type().Element()
	}
	return v.of.Type()
}

func (v value) number(i int) float64 {
	return v.of.Number(max(v.element-1, 0)*v.kind().Numbers() + i)
}

func (v value) size() int {
	if v.element > 0 {
		return v.kind().Numbers() * v.of.Width()
	}
	return len(v.of.Data)
}

// id returns the value as an id, or "" if it cannot be one.
func (v value) id() string {
	switch kind := v.kind(); {
	case kind == variant.Int && v.element == 0:
		return strconv.FormatInt(v.of.Int(), 10)
	case kind == variant.Int, kind == variant.Real && v.number(0) == math.Trunc(v.number(0)) && math.Abs(v.number(0)) <= 1<<53:
		return strconv.FormatInt(int64(v.number(0)), 10)
	case isText(kind) && v.of.Len() <= maxNameBytes:
		return string(v.of.Text())
	}
	return ""
}

// items returns the elements of a list, or the keys and values of a Dictionary in turn.
func (v value) items() (items []value) {
	if !v.kind().IsPacked() {
		return valuesOf(v.of.Items(), v.message)
	}
	items = make([]value, v.of.Len())
	for i := range items {
		items[i] = value{v.of, i + 1, v.message}
	}
	return items
}

// entries yields those of a Dictionary.
func (v value) entries() iter.Seq2[value, value] {
	return func(yield func(key, item value) bool) {
		for pair := range slices.Chunk(v.items(), 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

func valuesOf(list variant.List, message int) (values []value) {
	for _, v := range list.All() {
		values = append(values, value{of: v, message: message})
	}
	return values
}

func isText(t variant.Type) bool { return t == variant.String || t == variant.StringName }

// isList reports whether a rule can look into a type's elements.
func isList(t variant.Type) bool {
	return t == variant.Array || t.IsPacked() && t != variant.ByteArray && t != variant.StringArray
}

func isContainer(t variant.Type) bool { return t == variant.Dictionary || isList(t) }

// MayBeMotion reports whether a type's numbers are worth watching.
func MayBeMotion(t variant.Type) bool {
	return slices.Contains([]variant.Type{
		variant.Real, variant.Vector2, variant.Vector3, variant.Quat, variant.Basis, variant.Transform2D, variant.Transform,
	}, t)
}

// commonKind is Nil if the types differ.
func commonKind(values []value) variant.Type {
	if len(values) > 0 && all(values, func(v value) bool { return v.kind() == values[0].kind() }) {
		return values[0].kind()
	}
	return variant.Nil
}

func all[T any](values []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return !holds(v) })
}

// mostly reports whether nearly all of some samples agree with a guess.
func mostly(agree, total int) bool { return total > 0 && 10*agree >= 9*total }
