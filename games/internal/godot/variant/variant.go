package variant

import (
	"encoding/binary"
	"iter"
	"math"
)

const (
	// TagBytes is the size of the word that starts a Variant.
	TagBytes = 4
	// ContainerBytes is the size of an empty Array or Dictionary that is not typed.
	ContainerBytes = 8

	wideFlag  = 1 << 16 // 64-bit numbers, or an Object given by its id
	countMask = 1<<31 - 1
	// compactMask takes the type out of the first byte of a compact value.
	compactMask = 0x3f
)

var le = binary.LittleEndian

// Form is how the values of a list are written.
type Form uint8

// The forms.
const (
	Plain   Form = iota
	Compact      // Godot 4's arguments and properties, among which a bool has one byte and an int two to nine
	Bare         // the bytes of one ByteArray, with nothing before them
)

// Variant is one encoded value that has been checked, so reading it cannot fail.
// The zero Variant stands for none.
type Variant struct {
	Data   []byte
	Offset int // of Data, within what was parsed

	kind    Type
	dialect Dialect
	form    Form
}

// End returns the offset that follows the value.
func (v Variant) End() int { return v.Offset + len(v.Data) }

// Type returns the value's type.
func (v Variant) Type() Type { return v.kind }

// TypeName returns what the value's version calls its type.
func (v Variant) TypeName() string { return v.dialect.Name(v.kind) }

// Dialect returns the version that wrote the value.
func (v Variant) Dialect() Dialect { return v.dialect }

// Head returns how many bytes come before the value's numbers, text or items.
func (v Variant) Head() int {
	if v.form == Plain && v.kind <= Color && v.kind != String {
		return TagBytes
	}
	return v.longHead()
}

func (v Variant) longHead() int {
	switch t := v.kind; {
	case v.form == Compact:
		return 1
	case v.form == Bare:
		return 0
	case v.dialect == Godot4 && (t == Array || t == Dictionary) && v.Data[2] != 0:
		w := walker{data: v.Data, dialect: Godot4}
		w.elementTypes(t, w.word(""))
		return w.at + 4
	case t >= Dictionary && t <= Vector4Array || t == String || t == StringName:
		return ContainerBytes
	}
	return TagBytes
}

// Width returns the bytes of each of the value's numbers.
func (v Variant) Width() int {
	switch t := v.kind; {
	case v.form == Compact:
		return len(v.Data) - 1
	case v.form == Plain && v.Data[2]&1 != 0 && v.dialect.widens(t):
		return 8
	default:
		return int(shapes[t].width)
	}
}

func (d Dialect) widens(t Type) bool { return shapes[t].widens && (d == Godot4 || t <= Real) }

// Bool returns the value of a Bool.
func (v Variant) Bool() bool {
	if v.form == Compact {
		return v.Data[0]>>7 != 0
	}
	return le.Uint32(v.Data[TagBytes:]) != 0
}

// Int returns the value of an Int of any width.
func (v Variant) Int() int64 { return Signed(v.Data[v.Head():]) }

// Real returns the value of a Real of either width.
func (v Variant) Real() float64 { return Floating(v.Data[TagBytes:]) }

// Number returns one of the numbers of an Int, a Real, a vector, a Quat, a Basis, a transform or a packed array of those.
func (v Variant) Number(i int) float64 {
	width := v.Width()
	field := v.Data[v.Head()+i*width:][:width]
	switch {
	case v.kind == ByteArray:
		return float64(field[0])
	case v.kind.IsWhole():
		return float64(Signed(field))
	}
	return Floating(field)
}

// Float is Number, in the precision of the engine's usual build.
func (v Variant) Float(i int) float32 { return float32(v.Number(i)) }

// Signed reads an integer of 1, 2, 4 or 8 bytes.
func Signed(field []byte) int64 {
	switch len(field) {
	case 1:
		return int64(int8(field[0]))
	case 2:
		return int64(int16(le.Uint16(field)))
	case 4:
		return int64(int32(le.Uint32(field)))
	}
	return int64(le.Uint64(field))
}

// Floating reads a float of 4 or 8 bytes.
func Floating(field []byte) float64 {
	if len(field) == 4 {
		return float64(math.Float32frombits(le.Uint32(field)))
	}
	return math.Float64frombits(le.Uint64(field))
}

// Text returns the bytes of a String, a StringName or a ByteArray.
func (v Variant) Text() []byte { return v.Data[v.Head():][:v.Len()] }

// Len returns the number of elements of an Array or a packed array, or of entries of a Dictionary.
func (v Variant) Len() int {
	if v.form == Bare {
		return len(v.Data)
	}
	return int(le.Uint32(v.Data[v.Head()-4:]) & countMask)
}

// PoolInt returns one element of an IntArray.
func (v Variant) PoolInt(i int) int32 { return int32(le.Uint32(v.Data[ContainerBytes+4*i:])) }

// Items returns the elements of an Array, or the keys and values of a Dictionary in turn.
func (v Variant) Items() List {
	head := v.Head()
	left := int32(le.Uint32(v.Data[head-4:]) & countMask)
	if v.kind == Dictionary {
		left *= 2
	}
	return List{v.Data[head:], v.Offset + head, left, v.dialect, Plain}
}

// List is a run of checked Variants.
type List struct {
	data    []byte
	offset  int
	left    int32
	dialect Dialect
	form    Form
}

// Bytes returns the encoding of the values that are left.
func (l List) Bytes() []byte { return l.data }

// Offset returns where those bytes start, within what was parsed.
func (l List) Offset() int { return l.offset }

// Next takes the first value off the list. It reports false at the end.
func (l *List) Next() (Variant, bool) {
	data, d := l.data, &dialects[l.dialect&1]
	if len(data) == 0 {
		return Variant{}, false
	}
	kind, size, form := d.types[data[0]], int(d.fixed[data[0]]), Plain
	switch {
	case l.form == Bare:
		kind, size, form = ByteArray, len(data), Bare
	case l.form == Compact && compactSize(data[0]) > 0:
		kind, size, form = Type(data[0]&compactMask), compactSize(data[0]), Compact
	case l.left == 1:
		size = len(data)
	case size == 0 || data[2] != 0:
		var left int
		if size, left = d.skim(data, 0, 1, 0); left > 0 {
			w := walker{data: data, dialect: l.dialect}
			w.variant(0)
			size = w.at
		}
	}
	l.data, l.offset, l.left = data[size:], l.offset+size, l.left-1
	return Variant{data[:size:size], l.offset - size, kind, l.dialect, form}, true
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

// compactSize returns the size of a compact bool or int from its first byte, or zero for another type.
func compactSize(first byte) int {
	switch Type(first & compactMask) {
	case Bool:
		return 1
	case Int:
		return 1 + 1<<(first>>6)
	}
	return 0
}
