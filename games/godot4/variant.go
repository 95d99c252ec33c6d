package godot4

import "snaprelay/games/internal/godot/variant"

// The first byte of each Variant that can hold motion.
const (
	typeFloat       = 3
	typeVector2     = 5
	typeVector3     = 9
	typeTransform2D = 11
	typeQuaternion  = 15
	typeBasis       = 17
	typeTransform3D = 18
)

// wideFlag marks 64-bit numbers.
const wideFlag = 1 << 16

// skipPacked passes one property of a record.
func (r *reader) skipPacked() {
	if list, err := variant.Godot4.Parse(r.rest, 0, 1, variant.Compact); err != nil {
		r.fail()
	} else {
		r.take(uint64(len(list.Bytes())))
	}
}

// typeName returns what GDScript calls the type of a property.
func typeName(property []byte) string {
	list, _ := variant.Godot4.Parse(property, 0, 1, variant.Compact)
	v, _ := list.Next()
	return v.TypeName()
}
