package variant

import "math"

// AppendInt appends an Int, as narrow as its value allows.
func AppendInt(dst []byte, n int64) []byte {
	if n == int64(int32(n)) {
		return le.AppendUint32(le.AppendUint32(dst, uint32(Int)), uint32(n))
	}
	return le.AppendUint64(le.AppendUint32(dst, uint32(Int)|wideFlag), uint64(n))
}

// AppendCompactInt appends an Int in the Compact form.
func AppendCompactInt(dst []byte, n int64) []byte {
	mode := 0
	for mode < 3 && n != n<<(64-8<<mode)>>(64-8<<mode) {
		mode++
	}
	return le.AppendUint64(append(dst, byte(Int)|byte(mode)<<6), uint64(n))[:len(dst)+1+1<<mode]
}

// AppendReal appends a Real, as narrow as its value allows.
func AppendReal(dst []byte, x float64) []byte {
	if float64(float32(x)) == x {
		return Godot3.AppendFloats(dst, Real, float32(x))
	}
	return le.AppendUint64(le.AppendUint32(dst, uint32(Real)|wideFlag), math.Float64bits(x))
}

// AppendString appends a String.
func AppendString(dst []byte, text string) []byte {
	dst = append(Godot3.AppendContainer(dst, String, len(text)), text...)
	return append(dst, make([]byte, -len(text)&3)...)
}

// AppendFloats appends a value that consists of 32-bit floats, or with none of them a Nil.
func (d Dialect) AppendFloats(dst []byte, t Type, components ...float32) []byte {
	dst = le.AppendUint32(dst, uint32(dialects[d].numbers[t]))
	for _, x := range components {
		dst = le.AppendUint32(dst, math.Float32bits(x))
	}
	return dst
}

// AppendContainer appends the start of an Array, a Dictionary or a packed array. Its contents must follow.
func (d Dialect) AppendContainer(dst []byte, t Type, count int) []byte {
	return le.AppendUint32(d.AppendFloats(dst, t), uint32(count))
}

// AppendHead appends the start of a container like v, typed as that is, with another count.
func (v Variant) AppendHead(dst []byte, count int) []byte {
	return le.AppendUint32(append(dst, v.Data[:v.Head()-4]...), uint32(count))
}
