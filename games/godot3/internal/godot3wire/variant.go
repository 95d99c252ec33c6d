package godot3wire

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
)

// Type is the type of a Variant.
type Type uint8

// The types of Godot 3.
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
	PoolByteArray
	PoolIntArray
	PoolRealArray
	PoolStringArray
	PoolVector2Array
	PoolVector3Array
	PoolColorArray
	typeCount
)

// types has each type's name, and the size of its body or of one element of its pool.
var types = [typeCount]struct {
	name string
	size int
}{
	{"null", 0}, {"bool", 4}, {"int", 4}, {"float", 4}, {"String", 0}, {"Vector2", 8}, {"Rect2", 16},
	{"Vector3", 12}, {"Transform2D", 24}, {"Plane", 16}, {"Quat", 16}, {"AABB", 24}, {"Basis", 36},
	{"Transform", 48}, {"Color", 16}, {"NodePath", 0}, {"RID", 0}, {"Object", 0}, {"Dictionary", 0},
	{"Array", 0}, {"PoolByteArray", 1}, {"PoolIntArray", 4}, {"PoolRealArray", 4}, {"PoolStringArray", 0},
	{"PoolVector2Array", 8}, {"PoolVector3Array", 12}, {"PoolColorArray", 16},
}

// String returns the name that GDScript uses.
func (t Type) String() string {
	if t >= typeCount {
		return fmt.Sprintf("type %d", uint8(t))
	}
	return types[t].name
}

const (
	// TagBytes is the size of the word that starts a Variant.
	TagBytes = 4
	// ContainerBytes is the size of an empty Array or Dictionary.
	ContainerBytes = 8

	wideFlag  = 1 << 16 // a 64-bit number, or an Object given by its id
	countMask = 1<<31 - 1
)

var le = binary.LittleEndian

// Variant is one encoded value that has been checked, so reading it cannot fail.
// The zero Variant stands for none.
type Variant struct {
	Data   []byte
	Offset int // of Data, within what was parsed
}

// End returns the offset that follows the value.
func (v Variant) End() int { return v.Offset + len(v.Data) }

// Type returns the value's type.
func (v Variant) Type() Type {
	if len(v.Data) == 0 {
		return Nil
	}
	return Type(v.Data[0])
}

// Int returns the value of an Int of either width.
func (v Variant) Int() int64 {
	if len(v.Data) > TagBytes+4 {
		return int64(le.Uint64(v.Data[TagBytes:]))
	}
	return int64(int32(le.Uint32(v.Data[TagBytes:])))
}

// Real returns the value of a Real of either width.
func (v Variant) Real() float64 {
	if len(v.Data) > TagBytes+4 {
		return math.Float64frombits(le.Uint64(v.Data[TagBytes:]))
	}
	return float64(v.Float(0))
}

// Float returns one component of a vector, Quat, Basis or transform.
func (v Variant) Float(i int) float32 {
	return math.Float32frombits(le.Uint32(v.Data[TagBytes+4*i:]))
}

// Text returns the bytes of a String.
func (v Variant) Text() []byte { return v.Data[ContainerBytes:][:v.Len()] }

// Len returns the number of elements of an Array or a pool, or of entries of a Dictionary.
func (v Variant) Len() int { return int(le.Uint32(v.Data[TagBytes:]) & countMask) }

// PoolInt returns one element of a PoolIntArray.
func (v Variant) PoolInt(i int) int32 { return int32(le.Uint32(v.Data[ContainerBytes+4*i:])) }

// Items returns the elements of an Array, or the keys and values of a Dictionary in turn.
func (v Variant) Items() List {
	return List{data: v.Data[ContainerBytes:], offset: v.Offset + ContainerBytes}
}

// List is a run of checked Variants.
type List struct {
	data   []byte
	offset int
}

// Bytes returns the encoding of the values that are left.
func (l List) Bytes() []byte { return l.data }

// Offset returns where those bytes start, within what was parsed.
func (l List) Offset() int { return l.offset }

// Next takes the first value off the list. It reports false at the end.
func (l *List) Next() (Variant, bool) {
	if len(l.data) == 0 {
		return Variant{}, false
	}
	w := walker{data: l.data}
	w.variant(0)
	v := Variant{Data: l.data[:w.at:w.at], Offset: l.offset}
	l.data, l.offset = l.data[w.at:], l.offset+w.at
	return v, true
}

// All iterates over the values that are left, with their positions.
func (l List) All() iter.Seq2[int, Variant] {
	return func(yield func(int, Variant) bool) {
		rest := l
		for i := 0; ; i++ {
			if v, ok := rest.Next(); !ok || !yield(i, v) {
				return
			}
		}
	}
}

// AppendInt appends an Int, as narrow as its value allows.
func AppendInt(dst []byte, n int64) []byte {
	if n == int64(int32(n)) {
		return le.AppendUint32(le.AppendUint32(dst, uint32(Int)), uint32(n))
	}
	return le.AppendUint64(le.AppendUint32(dst, uint32(Int)|wideFlag), uint64(n))
}

// AppendReal appends a Real, as narrow as its value allows.
func AppendReal(dst []byte, x float64) []byte {
	if float64(float32(x)) == x {
		return AppendFloats(dst, Real, float32(x))
	}
	return le.AppendUint64(le.AppendUint32(dst, uint32(Real)|wideFlag), math.Float64bits(x))
}

// AppendString appends a String.
func AppendString(dst []byte, text string) []byte {
	dst = append(AppendContainer(dst, String, len(text)), text...)
	return append(dst, make([]byte, -len(text)&3)...)
}

// AppendFloats appends a value that consists of 32-bit floats, or with none of them a Nil.
func AppendFloats(dst []byte, t Type, components ...float32) []byte {
	dst = le.AppendUint32(dst, uint32(t))
	for _, x := range components {
		dst = le.AppendUint32(dst, math.Float32bits(x))
	}
	return dst
}

// AppendContainer appends the start of an Array, a Dictionary or a pool. Its contents must follow.
func AppendContainer(dst []byte, t Type, count int) []byte {
	return le.AppendUint32(le.AppendUint32(dst, uint32(t)), uint32(count))
}
