package godot4

import "strings"

// The Variant types that are more than a fixed run of bytes, or that can hold a pose.
const (
	typeBool        = 1
	typeInt         = 2
	typeFloat       = 3
	typeString      = 4
	typeVector2     = 5
	typeVector3     = 9
	typeTransform2D = 11
	typeQuaternion  = 15
	typeBasis       = 17
	typeTransform3D = 18
	typeStringName  = 21
	typeNodePath    = 22
	typeObject      = 24
	typeSignal      = 26
	typeDictionary  = 27
	typeArray       = 28
	typeBytes       = 29
	typeStrings     = 34
	typeCount       = 39
)

const (
	packedTypeMask = 0x3f
	// wideFlag marks 64-bit numbers, and an Object that is only its id.
	wideFlag = 1 << 16
	deepest  = 32
)

var typeNames = strings.Fields(`null bool int float String Vector2 Vector2i Rect2 Rect2i Vector3 Vector3i Transform2D Vector4 Vector4i
	Plane Quaternion AABB Basis Transform3D Projection Color StringName NodePath RID Object Callable Signal Dictionary Array
	PackedByteArray PackedInt32Array PackedInt64Array PackedFloat32Array PackedFloat64Array PackedStringArray
	PackedVector2Array PackedVector3Array PackedColorArray PackedVector4Array`)

// words is the size of a value, or of a packed array's element, in units of 4 bytes.
// It doubles under wideFlag where the build's precision decides it.
var words = [typeCount]struct {
	count   uint64
	doubles bool
}{
	typeBool: {1, false}, typeInt: {1, true}, typeFloat: {1, true},
	typeVector2: {2, true}, 6: {2, false}, // Vector2i
	7: {4, true}, 8: {4, false}, // Rect2, Rect2i
	typeVector3: {3, true}, 10: {3, false}, // Vector3i
	12: {4, true}, 13: {4, false}, // Vector4, Vector4i
	14: {4, true}, 16: {6, true}, 19: {16, true}, // Plane, AABB, Projection
	20: {4, false}, 23: {2, false}, // Color, RID
	typeTransform2D: {6, true}, typeQuaternion: {4, true}, typeBasis: {9, true}, typeTransform3D: {12, true},
	30: {1, false}, 31: {2, false}, 32: {1, false}, 33: {2, false}, // arrays of int32, int64, float32, float64
	35: {2, true}, 36: {3, true}, 37: {4, false}, 38: {4, true}, // arrays of Vector2, Vector3, Color, Vector4
}

// skipPacked passes one property of a record. Only at this level are bool and int packed.
func (r *reader) skipPacked() {
	if len(r.rest) == 0 {
		r.fail()
		return
	}
	switch first := r.rest[0]; first & packedTypeMask {
	case typeBool:
		r.take(1)
	case typeInt:
		r.take(1 + 1<<(first>>6))
	default:
		r.skipVariant(0)
	}
}

func (r *reader) skipVariant(depth int) {
	header := r.u32()
	kind := header & 0xff
	if kind >= typeCount || depth > deepest || kind == typeObject && header&wideFlag == 0 {
		r.fail()
		return
	}
	switch kind {
	case typeString, typeStringName, typeBytes:
		r.skipStrings(1)
	case typeStrings:
		r.skipStrings(uint64(r.u32()))
	case typeNodePath:
		names, subnames := r.count(), r.count()
		const hasProperty = 2
		r.skipStrings(names + subnames + uint64(r.u32()&hasProperty/hasProperty))
	case typeObject:
		r.take(8)
	case typeSignal:
		r.skipStrings(1)
		r.take(8)
	case typeDictionary:
		r.skipElementType(header >> 16)
		r.skipElementType(header >> 18)
		r.skipVariants(2*r.count(), depth+1)
	case typeArray:
		r.skipElementType(header >> 16)
		r.skipVariants(r.count(), depth+1)
	default:
		size := 4 * words[kind].count
		if words[kind].doubles && header&wideFlag != 0 {
			size *= 2
		}
		if kind > typeBytes {
			size *= uint64(r.u32())
		}
		r.take(size)
	}
}

// count reads a container's length, whose top bit is a flag.
func (r *reader) count() uint64 { return uint64(r.u32() &^ (1 << 31)) }

// Every element takes at least 4 bytes, so the input bounds these loops whatever the count says.
func (r *reader) skipVariants(count uint64, depth int) {
	for ; count > 0 && !r.failed; count-- {
		r.skipVariant(depth)
	}
}

func (r *reader) skipStrings(count uint64) {
	for ; count > 0 && !r.failed; count-- {
		r.take((uint64(r.u32()) + 3) &^ 3)
	}
}

// skipElementType passes what a typed container says of its elements: a built-in type, a class or a script.
func (r *reader) skipElementType(flags uint32) {
	switch flags & 3 {
	case 1:
		r.take(4)
	case 2, 3:
		r.skipStrings(1)
	}
}
