package variant

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func unhex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

func expectError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want %q", err, words)
	}
}

func parseList(data []byte) (List, error) { return Godot3.Parse(data, 0, ToTheEnd, Plain) }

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
		case Bool:
			v.Bool()
		case Vector2Array, Vector3Array, Real64Array, Int64Array:
			for i := range v.Len() * v.Type().Numbers() {
				v.Number(i)
			}
		case String, StringName, ByteArray:
			v.Text()
		case Transform:
			v.Float(11)
		case IntArray:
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
	l, err := parseList(data)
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
	"14000000 03000000 01020300":                                                       ByteArray,
	"15000000 02000000 01000000 02000000":                                              IntArray,
	"17000000 02000000 02000000 61000000 05000000 6162636400000000":                    StringArray,
	"19000000 01000000 00000000 00000000 00000000":                                     Vector3Array,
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
		_, err := parseList(unhex(strings.Repeat(level, MaxDepth+1) + "00000000"))
		expectError(t, err, name+" at byte")
		expectError(t, err, "nested more than 32 deep")
	}
	for _, container := range []Type{Array, Dictionary, StringArray, NodePath} {
		_, err := parseList(Godot3.AppendContainer(nil, container, MaxCount+1))
		expectError(t, err, "the limit is 1048576")
	}
	for _, pool := range []Type{String, ByteArray, ColorArray} {
		_, err := parseList(Godot3.AppendContainer(nil, pool, math.MaxUint32))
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
		return Godot3.AppendFloats(dst, Transform, make([]float32, 12)...)
	default:
		n := r.IntN(4)
		dst = Godot3.AppendContainer(dst, []Type{Array, Dictionary}[kind-4], n)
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
		l, err := parseList(bytes.Join([][]byte{first, second}, nil))
		if err != nil || readAll(t, l) != 2 {
			t.Fatalf("% x and % x: %v", first, second, err)
		}
		if v, _ := l.Next(); !bytes.Equal(v.Data, first) || !bytes.Equal(l.Bytes(), second) {
			t.Fatalf("% x was read as % x", first, v.Data)
		}
		if _, err := parseList(first[:1+r.IntN(len(first)-1)]); err == nil {
			t.Fatalf("a part of % x was accepted", first)
		}
	}
}

var properties = map[string][]byte{
	"nil":              unhex("00000000"),
	"true":             unhex("81"),
	"int8":             unhex("02 ff"),
	"int16":            unhex("42 0001"),
	"int32":            unhex("82 00000100"),
	"int64":            unhex("c2 00000000 01000000"),
	"float64":          unhex("03000100 9a999999 9999b93f"),
	"string":           unhex("04000000 05000000 68656c6c 6f000000"),
	"Vector3i":         unhex("0a000000 01000000 02000000 03000000"),
	"double Vector2":   unhex("05000100 00000000 0000f03f 00000000 00000040"),
	"Color":            Godot4.AppendFloats(nil, Color, 1, 1, 1, 1),
	"NodePath a:b":     unhex("16000000 01000080 01000000 00000000 01000000 61000000 01000000 62000000"),
	"Object id":        unhex("18000100 01000000 00000000"),
	"[true, 7]":        unhex("1c000000 02000000 01000000 01000000 02000000 07000000"),
	"Array[int]":       unhex("1c000100 02000000 01000000 02000000 07000000"),
	"Dictionary[s, i]": unhex("1b000500 04000000 02000000 01000000 04000000 00000000 02000000 07000000"),
	"bytes":            unhex("1d000000 03000000 01020300"),
	"int64s":           unhex("1f000000 01000000 01000000 00000000"),
	"strings":          unhex("22000000 01000000 02000000 61000000"),
	"Vector3s":         unhex("24000000 01000000 00000000 00000000 00000000"),
}

func TestAValueOfGodot4IsReadExactlyAndOnlyWhole(t *testing.T) {
	for name, property := range properties {
		l, err := Godot4.Parse(append(bytes.Clone(property), 0xee), 0, 1, Compact)
		if err != nil || len(l.Bytes()) != len(property) || readAll(t, l) != 1 {
			t.Errorf("%s: read %d of %d bytes, %v", name, len(l.Bytes()), len(property), err)
		}
		for cut := range property {
			if _, err := Godot4.Parse(property[:cut], 0, 1, Compact); err == nil {
				t.Errorf("%s passes when cut to %d bytes", name, cut)
			}
		}
	}
}

func TestWhatValuesOfGodot4Hold(t *testing.T) {
	read := func(name string) Variant {
		l, _ := Godot4.Parse(properties[name], 0, 1, Compact)
		v, _ := l.Next()
		return v
	}
	typed := read("Dictionary[s, i]")
	got := fmt.Sprintln(read("true").Bool(), read("int8").Int(), read("int16").Int(), read("int64").Int(), read("double Vector2").Number(1),
		read("Vector3i").Number(2), read("int64s").Number(0), typed.Len(), typed.Head(), read("Vector3s").TypeName())
	if want := "true -1 256 4294967296 2 3 1 1 16 PackedVector3Array\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for n, size := range map[int64]int{-128: 2, 128: 3, -32769: 5, 1 << 31: 9} {
		l, err := Godot4.Parse(AppendCompactInt(nil, n), 0, ToTheEnd, Compact)
		if v, _ := l.Next(); err != nil || v.Int() != n || len(v.Data) != size {
			t.Errorf("%d became % x, %v", n, v.Data, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range irregular {
		f.Add(unhex(text))
	}
	for _, property := range properties {
		f.Add(property)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		old, _ := parseList(data)
		readAll(t, old)
		for _, form := range []Form{Plain, Compact, Bare} {
			sound, _ := Godot4.Parse(data, 0, ToTheEnd, form)
			readAll(t, sound)
		}
	})
}
