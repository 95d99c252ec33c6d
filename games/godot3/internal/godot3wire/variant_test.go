package godot3wire

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// readAll uses every accessor that a value's type allows, and returns the number of values.
func readAll(t *testing.T, l List) (n int) {
	end := l.Offset()
	for _, v := range l.All() {
		if n++; v.Offset != end {
			t.Fatalf("a value starts at byte %d, and the one before ends at %d", v.Offset, end)
		}
		switch end = v.End(); v.Type() {
		case Int:
			v.Int()
		case Real:
			v.Real()
		case String:
			v.Text()
		case Transform:
			v.Float(11)
		case PoolIntArray:
			for i := range v.Len() {
				v.PoolInt(i)
			}
		case Array, Dictionary:
			want := v.Len()
			if v.Type() == Dictionary {
				want *= 2
			}
			if got := readAll(t, v.Items()); got != want {
				t.Fatalf("a %v of %d has %d values", v.Type(), v.Len(), got)
			}
		}
	}
	return n
}

func one(t *testing.T, data []byte) Variant {
	t.Helper()
	l, err := ParseList(data)
	v, _ := l.Next()
	if err != nil || len(v.Data) != len(data) {
		t.Fatalf("% x: read %d bytes, %v", data, len(v.Data), err)
	}
	return v
}

func TestNumbersAreAsWideAsTheirValues(t *testing.T) {
	for n, size := range map[int64]int{0: 8, -1: 8, math.MinInt32: 8, math.MaxInt32: 8, math.MaxInt32 + 1: 12, math.MinInt64: 12} {
		if v := one(t, AppendInt(nil, n)); v.Int() != n || len(v.Data) != size {
			t.Errorf("%d became %d in %d bytes", n, v.Int(), len(v.Data))
		}
	}
	for x, size := range map[float64]int{0.5: 8, math.Inf(1): 8, 0.1: 12, 1e300: 12} {
		if v := one(t, AppendReal(nil, x)); v.Real() != x || len(v.Data) != size {
			t.Errorf("%v became %v in %d bytes", x, v.Real(), len(v.Data))
		}
	}
}

var irregular = map[string]Type{
	"04000000 05000000 68656c6c6f000000":                                      String,
	"0f000000 01000080 01000000 00000000 01000000 61000000 01000000 62000000": NodePath,
	"11000000 00000000":         Object,
	"11000100 0100000000000000": Object,
	"11000000 04000000 4e6f6465 01000000 01000000 61000000 01000000 01000000": Object,
	"13000000 01000080 00000000":                                                       Array,
	"14000000 03000000 01020300":                                                       PoolByteArray,
	"15000000 02000000 01000000 02000000":                                              PoolIntArray,
	"17000000 02000000 02000000 61000000 05000000 6162636400000000":                    PoolStringArray,
	"19000000 01000000 00000000 00000000 00000000":                                     PoolVector3Array,
	"12000000 01000000 02000000 01000000 13000000 01000000 03000100 9a99999999 99b93f": Dictionary,
}

func TestValuesOfIrregularSize(t *testing.T) {
	for text, want := range irregular {
		if got := one(t, unhex(text)).Type(); got != want {
			t.Errorf("%s is a %v, want %v", text, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for level, name := range map[string]string{
		"13000000 01000000": "Array", "12000000 01000000 00000000": "Dictionary", "11000000 01000000 61000000 01000000 00000000": "Object",
	} {
		one(t, unhex(strings.Repeat(level, MaxDepth)+"00000000"))
		_, err := ParseList(unhex(strings.Repeat(level, MaxDepth+1) + "00000000"))
		expectError(t, err, name+" at byte")
		expectError(t, err, "nested more than 32 deep")
	}
	for _, container := range []Type{Array, Dictionary, PoolStringArray, NodePath} {
		_, err := ParseList(AppendContainer(nil, container, MaxCount+1))
		expectError(t, err, "the limit is 1048576")
	}
	for _, pool := range []Type{String, PoolByteArray, PoolColorArray} {
		_, err := ParseList(AppendContainer(nil, pool, math.MaxUint32))
		expectError(t, err, "and 0 are left")
	}
}

func appendRandom(dst []byte, r *rand.Rand, depth int) []byte {
	switch kind := r.IntN(6 - depth/2); kind {
	case 0:
		return AppendInt(dst, r.Int64()>>r.IntN(64))
	case 1:
		return AppendReal(dst, float64(r.IntN(100))/10)
	case 2:
		return AppendString(dst, strings.Repeat("é", r.IntN(5)))
	case 3:
		return AppendFloats(dst, Transform, make([]float32, 12)...)
	default:
		n := r.IntN(4)
		dst = AppendContainer(dst, []Type{Array, Dictionary}[kind-4], n)
		for range n * (kind - 3) {
			dst = appendRandom(dst, r, depth+1)
		}
		return dst
	}
}

func TestRandomValuesKeepTheirBoundsAndCannotBeCutShort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		first, second := appendRandom(nil, r, 0), appendRandom(nil, r, 0)
		l, err := ParseList(bytes.Join([][]byte{first, second}, nil))
		if err != nil || readAll(t, l) != 2 {
			t.Fatalf("% x and % x: %v", first, second, err)
		}
		if v, _ := l.Next(); !bytes.Equal(v.Data, first) || !bytes.Equal(l.Bytes(), second) {
			t.Fatalf("% x was read as % x", first, v.Data)
		}
		if _, err := ParseList(first[:1+r.IntN(len(first)-1)]); err == nil {
			t.Fatalf("a part of % x was accepted", first)
		}
	}
}

func FuzzParseList(f *testing.F) {
	for text := range irregular {
		f.Add(unhex(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if l, err := ParseList(data); err == nil {
			readAll(t, l)
		}
	})
}
