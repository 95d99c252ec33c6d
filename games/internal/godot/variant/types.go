// Package variant reads and writes the encoded values of Godot 3 and Godot 4.
// Reading allocates nothing: results point into the input.
package variant

import (
	"fmt"
	"strings"
)

// Type is the type of a Variant in either version.
type Type uint8

// The types of Godot 3 have its numbers. Those that Godot 4 added follow.
const (
	Nil Type = iota
	Bool
	Int
	Real
	String
	Vector2
	Rect2
	Vector3
	Transform2D
	Plane
	Quat
	AABB
	Basis
	Transform
	Color
	NodePath
	RID
	Object
	Dictionary
	Array
	ByteArray
	IntArray
	RealArray
	StringArray
	Vector2Array
	Vector3Array
	ColorArray
	Int64Array
	Real64Array
	Vector4Array
	Vector2i
	Rect2i
	Vector3i
	Vector4
	Vector4i
	Projection
	StringName
	Callable
	Signal
	unknown
)

// shapes says what numbers a value, or one element of a packed array, consists of.
var shapes = [unknown + 1]struct {
	numbers, width uint8
	widens, whole  bool // the width doubles under wideFlag; the numbers are integers
}{
	Bool: {1, 4, false, true}, Int: {1, 4, true, true}, Real: {1, 4, true, false},
	Vector2: {2, 4, true, false}, Vector3: {3, 4, true, false}, Vector4: {4, 4, true, false},
	Vector2i: {2, 4, false, true}, Vector3i: {3, 4, false, true}, Vector4i: {4, 4, false, true},
	Rect2: {4, 4, true, false}, Rect2i: {4, 4, false, true}, Plane: {4, 4, true, false}, AABB: {6, 4, true, false},
	Quat: {4, 4, true, false}, Basis: {9, 4, true, false}, Transform2D: {6, 4, true, false}, Transform: {12, 4, true, false},
	Projection: {16, 4, true, false}, Color: {4, 4, false, false}, RID: {1, 8, false, true},
	ByteArray: {1, 1, false, true}, IntArray: {1, 4, false, true}, Int64Array: {1, 8, false, true},
	RealArray: {1, 4, false, false}, Real64Array: {1, 8, false, false}, ColorArray: {4, 4, false, false},
	Vector2Array: {2, 4, true, false}, Vector3Array: {3, 4, true, false}, Vector4Array: {4, 4, true, false},
}

// Numbers returns how many numbers a value, or one element of a packed array, consists of.
func (t Type) Numbers() int { return int(shapes[t].numbers) }

// IsWhole reports whether those numbers are integers.
func (t Type) IsWhole() bool { return shapes[t].whole }

// IsPacked reports whether the type is a packed array, which Godot 3 calls a pool.
func (t Type) IsPacked() bool { return t >= ByteArray && t <= Vector4Array }

// Element returns the type of a packed array's elements.
func (t Type) Element() Type {
	return [...]Type{Int, Int, Real, String, Vector2, Vector3, Color, Int, Real, Vector4}[t-ByteArray]
}

// String returns the name in the first version that has the type.
func (t Type) String() string {
	if t > ColorArray {
		return Godot4.Name(t)
	}
	return Godot3.Name(t)
}

// Dialect is one version's numbering of the types.
type Dialect uint8

// The dialects.
const (
	Godot3 Dialect = iota
	Godot4
)

func (d Dialect) String() string { return fmt.Sprintf("Godot %d", 3+uint8(d)) }

// Name returns what GDScript calls a type.
func (d Dialect) Name(t Type) string {
	if t >= unknown || dialects[d].names[t] == "" {
		return fmt.Sprintf("type %d", uint8(t))
	}
	return dialects[d].names[t]
}

type dialect struct {
	types   [256]Type  // by the first byte of a value
	fixed   [256]uint8 // likewise, the size of a value that has no flags, or zero if that varies
	numbers [unknown]uint8
	names   [unknown]string
}

var dialects = [...]dialect{
	Godot3: newDialect(Godot3, `null bool int float String Vector2 Rect2 Vector3 Transform2D Plane Quat AABB Basis Transform Color NodePath RID
		Object Dictionary Array PoolByteArray PoolIntArray PoolRealArray PoolStringArray PoolVector2Array PoolVector3Array PoolColorArray`,
		Nil, Bool, Int, Real, String, Vector2, Rect2, Vector3, Transform2D, Plane, Quat, AABB, Basis, Transform, Color, NodePath, RID,
		Object, Dictionary, Array, ByteArray, IntArray, RealArray, StringArray, Vector2Array, Vector3Array, ColorArray),
	Godot4: newDialect(Godot4, `null bool int float String Vector2 Vector2i Rect2 Rect2i Vector3 Vector3i Transform2D Vector4 Vector4i
		Plane Quaternion AABB Basis Transform3D Projection Color StringName NodePath RID Object Callable Signal Dictionary Array
		PackedByteArray PackedInt32Array PackedInt64Array PackedFloat32Array PackedFloat64Array PackedStringArray
		PackedVector2Array PackedVector3Array PackedColorArray PackedVector4Array`,
		Nil, Bool, Int, Real, String, Vector2, Vector2i, Rect2, Rect2i, Vector3, Vector3i, Transform2D, Vector4, Vector4i,
		Plane, Quat, AABB, Basis, Transform, Projection, Color, StringName, NodePath, RID, Object, Callable, Signal, Dictionary, Array,
		ByteArray, IntArray, Int64Array, RealArray, Real64Array, StringArray, Vector2Array, Vector3Array, ColorArray, Vector4Array),
}

func newDialect(version Dialect, names string, types ...Type) (d dialect) {
	for i := range d.types {
		d.types[i] = unknown
	}
	for i, name := range strings.Fields(names) {
		t := types[i]
		d.types[i], d.numbers[t], d.names[t] = t, uint8(i), name
		if t == Nil || t == Callable || t == RID && version == Godot3 {
			d.fixed[i] = TagBytes
		} else if s := shapes[t]; s.numbers > 0 && !t.IsPacked() {
			d.fixed[i] = TagBytes + s.numbers*s.width
		}
	}
	return d
}
